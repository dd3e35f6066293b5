// The top module of a netlist. docs/rtl.md describes its ports.
#pragma once

#include "rtl/emit/pipeline.h"
#include "rtl/tools/sources.h"

namespace mmalab::rtl {

inline constexpr const char* kTopModule = "mma_unit";

// The module's signals and instances, without its header and its end.
std::string datapath_text(const Netlist& netlist, const Pipeline& pipeline = {});

// The blocks that the netlist needs, and then NAME.sv, which starts with `description` as comments.
Sources design_sources(const Netlist& netlist, const Sources& blocks,
                       const std::string& name = kTopModule,
                       const std::vector<std::string>& description = {},
                       const Pipeline& pipeline = {});

}  // namespace mmalab::rtl
