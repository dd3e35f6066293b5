// What `convert` prints about formats.
#pragma once

#include <span>
#include <string>

#include "model/formats/format.h"

namespace mmalab {

// A line for each of `custom` and for each format with a fixed name.
std::string format_list_text(std::span<const Format> custom);
std::string format_properties_text(const Format& format);
// Every code with its value. Throws Error for a format of more than 16 bits.
std::string format_table_text(const Format& format);

// "normal", "subnormal", "zero", "infinity", "nan" or "integer".
std::string class_of(const Format& format, Code code);

}  // namespace mmalab
