// Pieces of SystemVerilog text.
#pragma once

#include "rtl/emit/cells.h"

namespace mmalab::rtl {

// A signal's value for a report, such as "0x01f".
std::string hex_text(const Wide& value, int bits);

// "logic [15:0]"
std::string logic_type(int bits);
// "a_i[31:16]"
std::string lane_of(const std::string& vector, int lane, int lane_bits);
// A concatenation with lane 0 in the lowest bits.
std::string packed_lanes(std::vector<std::string> lanes);

// "module NAME (...);"
std::string module_header(const std::string& name, const std::vector<CellPort>& inputs,
                          const std::vector<CellPort>& outputs);
// Each port connected to the signal of its own name.
Bindings same_names(const std::vector<CellPort>& ports);

// One statement that makes these instances of a module, each a name with its connections.
std::string instances_text(const std::string& module, const Bindings& parameters,
                           const std::vector<std::pair<std::string, Bindings>>& instances);

// A comment line. Whatever the text holds, it stays a comment that no tool acts on.
std::string comment_line(std::string_view text);

}  // namespace mmalab::rtl
