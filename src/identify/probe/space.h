// The designs that probing considers: every wiring, with every deterministic knob.
#pragma once

#include "model/netlist/changes.h"
#include "support/random.h"
#include "vectors/files/set_header.h"

namespace mmalab {

// One knob and its values.
struct Axis {
  std::string knob;
  std::vector<std::string> values;
  // Numbers, ascending, perhaps with a word such as "none" at the end that it continues.
  bool is_ordered = false;
  // The values that real units are likely to have: `usual_count` from `usual_first` on.
  int usual_first = 0;
  int usual_count = 0;

  int size() const { return static_cast<int>(values.size()); }
  std::optional<int> index_in(const Unit& unit) const;
};

// What is given, and not sought.
struct Givens {
  RowFormats formats;
  std::optional<int> k;
};

// Some unit with these formats. Throws Error, with the reason, if no wiring takes them.
Unit plain_unit(const Givens& givens);

// The knobs that act in this unit, in the order of the datapath, but for the wiring and the NaN.
std::vector<Axis> axes_of(const Unit& unit);

// The unit in another wiring, with each knob that both have. Nothing if it cannot be built.
std::optional<Unit> in_wiring(const Unit& unit, Wiring wiring);

// One design of each shape, the simplest first, with wide windows and N = `n_fma` where it can be.
// They have the output stage and the flushing of `like`.
std::vector<Unit> starting_designs(const Unit& like, int n_fma);

// Each list is one move of the search: designs that differ from `unit` in one knob, or in a few
// that mask each other. Some cannot be built.
using Move = std::vector<Unit>;
Move move_along(const Unit& unit, const Axis& axis, RandomStream& random);
Move block_length_move(const Unit& unit);
Move grouping_move(const Unit& unit);
Move window_move(const Unit& unit);
Move merge_move(const Unit& unit);
Move c_move(const Unit& unit);
Move range_move(const Unit& unit);
// Thousands of designs each, for when the others are stuck.
Move layout_move(const Unit& unit);
Move two_knob_move(const Unit& unit);

}  // namespace mmalab
