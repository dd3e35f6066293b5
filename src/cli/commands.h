// The program's commands. Each is defined in a file NAME_command.cpp.
#pragma once

#include "cli/command.h"

namespace mmalab {

Action define_list(Command& command);
Action define_show(Command& command);
Action define_replay(Command& command);
Action define_eval(Command& command);
Action define_gen(Command& command);
Action define_explain(Command& command);
Action define_convert(Command& command);
Action define_gemm(Command& command);
Action define_verify(Command& command);
Action define_probe(Command& command);
Action define_diff(Command& command);
Action define_coverage(Command& command);
Action define_bound(Command& command);
Action define_conformance(Command& command);
Action define_rtl(Command& command);
Action define_prove(Command& command);
Action define_cost(Command& command);
Action define_study(Command& command);

// In the order of --help.
inline constexpr CommandEntry kCommands[] = {
    {"list", "List the GPUs, their units and the evidence for each", define_list},
    {"show", "Show a unit's knobs, widths, wiring and evidence", define_show},
    {"replay", "Check vectors against a model, bit for bit", define_replay},
    {"eval", "Fill in d: a filter from .vec to .vec", define_eval},
    {"gen", "Write seeded stimulus: ordinary data and hard cases", define_gen},
    {"explain", "Show how one result comes about, bit by bit", define_explain},
    {"convert", "Convert values to a format, or describe the format", define_convert},
    {"gemm", "Multiply whole matrices, with a GPU's exact bits", define_gemm},
    {"verify", "Check a claimed matrix product, or find its GPU", define_verify},
    {"probe", "Identify an unknown unit, live or from captures", define_probe},
    {"diff", "Find small inputs that tell designs apart", define_diff},
    {"coverage", "Count the vectors that catch each one-knob change", define_coverage},
    {"bound", "Derive a guaranteed bound on a unit's error", define_bound},
    {"conformance", "Write a kit that tests a device against a design", define_conformance},
    {"rtl", "Write synthesisable SystemVerilog for a unit", define_rtl},
    {"prove", "Prove a unit's RTL blocks equal to their specifications", define_prove},
    {"cost", "Estimate a unit's gates and logic depth with Yosys", define_cost},
    {"study", "Sweep designs and workloads into tables, plots and a report", define_study},
};

}  // namespace mmalab
