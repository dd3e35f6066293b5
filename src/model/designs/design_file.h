// Design files, in TOML. docs/designs.md describes them.
#pragma once

#include <functional>
#include <string_view>

#include "model/designs/design.h"

namespace mmalab {

// Loads the design that a file's `base` names.
using BaseLoader = std::function<Design(const std::string& arch)>;

// `file` names the text in messages, and gives the design its default name. Throws Error with the
// file, the line, the key and what is allowed.
Design parse_design(std::string_view text, const std::string& file, const BaseLoader& load_base);

// Each block as a design file has it.
std::vector<std::string> graph_lines(const Graph& graph);

// A design file with this one unit, its own formats, and every knob that applies. With an empty
// `name`, the design goes by the name of its file.
std::string design_text(const Unit& unit, const std::string& name);

}  // namespace mmalab
