#pragma once

#include <nlohmann/json.hpp>

#include "cli/console.h"

namespace mmalab {

using Json = nlohmann::ordered_json;

// Indented, with a last line end. A user's text that is not UTF-8 gets replacement characters.
inline std::string json_text(const Json& value) {
  return value.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace mmalab
