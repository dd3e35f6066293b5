// The tree of exponent comparators: the exponent E that an aligner brings its inputs to.
//
// E is the largest exponent present, each plus its lane's offset, but at least the floor; in fixed
// point it is 0. If no lane has an exponent, the result has none.
#pragma once

#include "model/blocks/align.h"
#include "sc/blocks/tree.h"

namespace mmalab::sc {

// The larger of two exponents. One that is absent loses.
class MmaComparator : public Module {
 public:
  Input<Exponent> x_i;
  Input<Exponent> y_i;
  Signal<Exponent> larger_o;
  const Signal<Exponent>& result() const { return larger_o; }

  SC_HAS_PROCESS(MmaComparator);
  MmaComparator(const sc_core::sc_module_name& module_name, int x_bits, int y_bits);
  const char* kind() const override { return "MmaComparator"; }

 private:
  void compare();
};

class MmaMaxExponent : public Tree<Exponent> {
 public:
  std::deque<Input<Exponent>> exponents_i;
  Signal<Exponent> max_exponent_o;

  SC_HAS_PROCESS(MmaMaxExponent);
  MmaMaxExponent(const sc_core::sc_module_name& module_name, const Aligner& block);
  const char* kind() const override { return "MmaMaxExponent"; }

 private:
  struct OffsetLane {
    const Input<Exponent>& input;
    int offset;
    Signal<Exponent>& output;
  };

  Source<Exponent> add_leaf(const AlignerLane& lane);
  void add_offsets();
  void apply_floor();

  const std::optional<int> floor_;
  const bool fixed_point_;
  std::deque<Signal<Exponent>> offset_exponents_;
  std::vector<OffsetLane> offset_lanes_;
  std::unique_ptr<Input<Exponent>> root_;
};

}  // namespace mmalab::sc
