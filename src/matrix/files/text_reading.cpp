#include "matrix/files/text_reading.h"

#include "support/error.h"
#include "support/text.h"

namespace mmalab {

TextReading parse_text_reading(std::string_view words) {
  TextReading reading;
  for (const std::string_view part : split(words, ',')) {
    const std::string word = lower_case(trim(part));
    const bool is_denied = word.starts_with("no-");
    const std::string subject = word.substr(is_denied ? 3 : 0);
    if (word == "hex") {
      reading.is_hex = true;
    } else if (subject == "header" || subject == "index") {
      auto& choice = subject == "header" ? reading.has_header : reading.has_index;
      if (choice) throw Error("the ", subject, " is chosen twice");
      choice = !is_denied;
    } else {
      throw Error("it holds no names; leave out ", quoted_text(concat(":", words)),
                  ", or say how to read the text: hex, header, no-header, index or no-index");
    }
  }
  if (reading.is_hex && (reading.has_header || reading.has_index))
    throw Error("a hex file has no header and no index");
  return reading;
}

}  // namespace mmalab
