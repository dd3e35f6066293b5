#include "sc/blocks/max_exponent.h"

#include <climits>

namespace mmalab::sc {

MmaComparator::MmaComparator(const sc_core::sc_module_name& module_name, int x_bits, int y_bits)
    : Module(module_name),
      x_i("x_i", x_bits),
      y_i("y_i", y_bits),
      larger_o("larger_o", std::max(x_bits, y_bits)) {
  SC_METHOD(compare);
  reads(x_i, y_i);
  drives(larger_o);
}

void MmaComparator::compare() {
  const auto key = [](const Exponent& exponent) {
    return exponent.present ? exponent.value : INT_MIN;
  };
  const int larger = std::max(key(x_i.read()), key(y_i.read()));
  larger_o.write({larger != INT_MIN, larger});
}

MmaMaxExponent::MmaMaxExponent(const sc_core::sc_module_name& module_name, const Aligner& block)
    : Tree(module_name),
      max_exponent_o("max_exponent_o", exponent_width(block.output_type())),
      floor_(block.floor),
      fixed_point_(block.fixed_point) {
  std::vector<Source<Exponent>> leaves;
  leaves.reserve(block.lanes.size());
  for (const AlignerLane& lane : block.lanes) leaves.push_back(add_leaf(lane));
  if (!offset_lanes_.empty()) {
    SC_METHOD(add_offsets);
    reads(exponents_i);
    drives(offset_exponents_);
  }

  const Source<Exponent> root =
      reduce(leaves, [this](const std::string& node, int x_bits, int y_bits) -> MmaComparator& {
        return make<MmaComparator>(node, x_bits, y_bits);
      });
  root_ = std::make_unique<Input<Exponent>>("root", root.width);
  root_->bind(root);

  SC_METHOD(apply_floor);
  reads(*root_);
  drives(max_exponent_o);
}

Source<Exponent> MmaMaxExponent::add_leaf(const AlignerLane& lane) {
  const std::string index = std::to_string(exponents_i.size());
  const Input<Exponent>& input =
      exponents_i.emplace_back(("exponents_i" + index).c_str(), exponent_width(lane.input));
  if (lane.offset == 0) return input;
  Signal<Exponent>& output = offset_exponents_.emplace_back(
      ("offset_exponent" + index).c_str(),
      signed_bits(lane.input.min_exponent + lane.offset, lane.input.max_exponent + lane.offset));
  offset_lanes_.push_back({input, lane.offset, output});
  return output;
}

void MmaMaxExponent::add_offsets() {
  for (const OffsetLane& lane : offset_lanes_) {
    const Exponent& exponent = lane.input.read();
    lane.output.write({exponent.present, exponent.value + lane.offset});
  }
}

void MmaMaxExponent::apply_floor() {
  const Exponent& largest = root_->read();
  const int floored = std::max(largest.value, floor_.value_or(largest.value));
  max_exponent_o.write({largest.present, fixed_point_ ? 0 : floored});
}

}  // namespace mmalab::sc
