#include "sc/blocks/shift_right.h"

namespace mmalab::sc {

MmaShiftRight::MmaShiftRight(const sc_core::sc_module_name& module_name, int bits, int extra_bits,
                             int distance_bits)
    : Module(module_name),
      value_i("value_i", bits),
      distance_i("distance_i", distance_bits),
      value_o("value_o", std::max(bits + extra_bits, 1)),
      lost_o("lost_o", bits),
      extra_bits_(extra_bits),
      padding_(std::max(extra_bits + 1, 0)),
      // The distance's higher bits need no stage: any of them shifts everything out.
      stages_(std::min(unsigned_bits(bits + padding_ - 1), distance_bits), Bits(bits + padding_)) {
  SC_METHOD(shift);
  reads(value_i, distance_i);
  drives(value_o, lost_o, guard_o, sticky_o);
}

void MmaShiftRight::shift() {
  const Bits& value = value_i.read();
  const Bits& distance = distance_i.read();

  const bool is_in_reach = !(distance >> static_cast<int>(stages_.size())).any();
  Bits shifted = value.padded(padding_).gated(is_in_reach);
  int s = 0;
  for (Bits& stage : stages_) {
    stage = shifted = mux(distance[s], shifted >> (1 << s), shifted);
    ++s;
  }
  const int window_low = padding_ - extra_bits_;
  value_o.write(shifted >> window_low);
  guard_o.write(shifted[window_low - 1]);

  const int places_lost = static_cast<int>(distance.word()) - extra_bits_;
  const Bits lost = value & Bits::low_ones(value.width(), places_lost);
  lost_o.write(lost);
  sticky_o.write((lost & Bits::low_ones(value.width(), places_lost - 1)).any());
}

void MmaShiftRight::list_nets(std::vector<Net>& list) const {
  for (std::size_t s = 0; s < stages_.size(); ++s) {
    list.push_back({"stage" + std::to_string(s), &stages_[s]});
  }
  Module::list_nets(list);
}

}  // namespace mmalab::sc
