// Units for tests to run on.
#pragma once

#include "model/designs/design.h"

namespace mmalab {

// Such as builtin_unit("h100", "e4m3,e5m2", "fp32", {"n_fma=8"}).
Unit builtin_unit(const std::string& arch, const std::string& inputs, const std::string& acc,
                  const std::vector<std::string>& settings = {});

// The built-in units, without those whose knobs and formats an earlier one has.
std::vector<NamedUnit> distinct_builtin_units();

// A valid design that depends on the seed alone. Over many seeds every knob takes odd values.
Unit random_unit(std::uint64_t seed);
Unit random_unit(std::uint64_t seed, Wiring wiring);

// A valid unit of the graph wiring. Over many seeds, every parameter of every block is used.
Unit random_graph(std::uint64_t seed);

}  // namespace mmalab
