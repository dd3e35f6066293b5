// The user's choice among the readings of a text matrix: FILE:header,no-index and so on.
#pragma once

#include <optional>
#include <string_view>

namespace mmalab {

struct TextReading {
  bool is_hex = false;  // bare hex words, as $readmemh takes them
  // Nothing leaves it to the reader.
  std::optional<bool> has_header;  // the first row names or numbers the columns
  std::optional<bool> has_index;   // the first column names or numbers the rows
};

// What follows the colon. Throws Error, with the words that exist.
TextReading parse_text_reading(std::string_view words);

}  // namespace mmalab
