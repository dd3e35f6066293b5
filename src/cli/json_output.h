#pragma once

#include <nlohmann/json.hpp>

#include "cli/console.h"

namespace mmalab {

using Json = nlohmann::ordered_json;

// A user's text that is not UTF-8 gets replacement characters.
inline void print_json(const Json& value) {
  print_out(value.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace mmalab
