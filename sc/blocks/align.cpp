#include "sc/blocks/align.h"

#include "sc/blocks/increment.h"

namespace mmalab::sc {

MmaAlign::MmaAlign(const sc_core::sc_module_name& module_name, const Aligner& block, int lane,
                   const WireType& type)
    : Module(module_name),
      term_i("term_i", block.lanes[lane].input),
      max_exponent_i("max_exponent_i", exponent_width(type)),
      term_o("term_o", type),
      lane_(block.lanes[lane]),
      mode_(block.rounding),
      ones_complement_(block.ones_complement),
      lift_(block.lift(lane_)),
      padding_(block.frac_bits - lane_.kept_bits),
      shift_("shift", unsigned_bits(type.max_exponent - lane_.input.min_exponent + lift_)),
      shifter_("u_shifter", lane_.input.width(), lift_ + lane_.kept_bits - lane_.input.frac_bits,
               shift_.read().width()),
      lost_(lane_.input.width()) {
  if (block.sign_lane) reference_i.emplace("reference_i", block.lanes[*block.sign_lane].input);

  SC_METHOD(subtract);
  reads(term_i, max_exponent_i);
  drives(shift_);

  shifter_.value_i(term_i, &TermBits::significand);
  shifter_.distance_i(shift_);

  SC_METHOD(trim);
  reads(term_i, max_exponent_i, reference_i, shift_);
  reads(shifter_.value_o, shifter_.lost_o, shifter_.guard_o, shifter_.sticky_o);
  drives(term_o);
}

void MmaAlign::subtract() {
  const Exponent& exponent = term_i.read().exponent;
  const int difference = max_exponent_i.read().value - exponent.value + lift_;
  shift_.write(Bits(32, difference).gated(exponent.present));
}

void MmaAlign::trim() {
  const TermBits& term = term_i.read();
  const Exponent& max_exponent = max_exponent_i.read();
  const int distance = static_cast<int>(shift_.read().word()) - lift_;
  const bool dropped = lane_.drop_beyond && distance > *lane_.drop_beyond;
  lost_ = mux(dropped, term.significand, shifter_.lost_o.read());

  const Bits kept = shifter_.value_o.read().gated(!dropped);
  if (ones_complement_) {
    // ~x is -(x + 1): the adder negates, and the one is added here.
    const bool reference = reference_i && reference_i->read().negative;
    increment_ = term.negative != reference && term.kind == Kind::kFinite && max_exponent.present;
  } else {
    increment_ = !dropped && rounding_increment(mode_, term.negative, kept[0],
                                                shifter_.guard_o.read(), shifter_.sticky_o.read());
  }
  const int bits = kept.width() + 1;
  const Bits rounded = kept.resized(bits) + Bits(bits, increment_ ? 1 : 0);
  term_o.write({term.kind, term.negative, max_exponent, rounded.padded(padding_)});
}

void MmaAlign::list_nets(std::vector<Net>& list) const {
  list.push_back({"lost", &lost_});
  list.push_back({"increment", &increment_});
  Module::list_nets(list);
}

}  // namespace mmalab::sc
