// The `@` line that describes a set of vectors. docs/vectors.md has the format.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/netlist/knobs.h"

namespace mmalab {

// A text field is empty where the line lacks its key.
struct SetHeader {
  Place place;
  std::string arch;
  std::string instr;
  std::string a;
  std::string b;
  std::string acc;
  std::string c;
  std::string scale;
  std::optional<int> k;
  bool saturate = false;
  std::optional<std::uint64_t> seed;
  std::vector<Setting> settings;
  std::string origin;
  std::vector<std::pair<std::string, std::string>> notes;  // keys without "note."
  int version = 1;                                         // 2 allows intervals
};

// `text` is what follows the `@`. Throws Error, with the place, for a wrong key or value.
SetHeader parse_header(std::string_view text, const Place& place);
// The whole line, with its end.
std::string header_line(const SetHeader& header);

// The formats of a set's rows.
struct RowFormats {
  Format a;
  Format b;
  Format c;
  Format d;
  std::optional<BlockScale> scale;

  bool operator==(const RowFormats&) const = default;
};

RowFormats row_formats(const Unit& unit);
RowFormats row_formats(const SetHeader& header, std::span<const Format> custom = {});
// A header that names these formats and nothing else.
SetHeader header_for(const RowFormats& formats);

}  // namespace mmalab
