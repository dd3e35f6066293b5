#include "sc/blocks/round.h"

#include "sc/blocks/increment.h"

namespace mmalab::sc {
namespace {

int lowest_place(const WireType& type) {
  return type.min_exponent - type.frac_bits;
}

// Holds the place of any bit of the input, the grid's least exponent, and a carry above either.
int work_bits(const Rounder& block) {
  const int least = block.grid.min_exponent;
  return signed_bits(std::min(lowest_place(block.input), least),
                     std::max(block.input.max_exponent + block.input.int_bits, least + 1));
}

}  // namespace

MmaRound::MmaRound(const sc_core::sc_module_name& module_name, const Rounder& block)
    : Module(module_name),
      term_i("term_i", block.input),
      term_o("term_o", block.grid.type()),
      block_(block),
      normalise_("u_normalise", block.input.width()),
      cut_exponent_("cut_exponent", work_bits(block)),
      shift_("shift", unsigned_bits(block.grid.min_exponent - lowest_place(block.input))),
      // Below the result's bits, the window has those that meet the random number.
      denormalise_("u_denormalise", block.input.width(),
                   block.grid.type().width() + block.random_bits - block.input.width(),
                   shift_.read().width()),
      rounded_("rounded", block.grid.type().width()),
      rounded_exponent_("rounded_exponent", work_bits(block)) {
  if (is_stochastic(block.mode)) random_i.emplace("random_i", block.random_bits);
  normalise_.value_i(term_i, &TermBits::significand);

  SC_METHOD(place);
  reads(term_i, normalise_.zeros_o());
  drives(cut_exponent_, shift_);

  denormalise_.value_i(normalise_.value_o);
  denormalise_.distance_i(shift_);

  SC_METHOD(increment);
  reads(term_i, random_i, cut_exponent_);
  reads(denormalise_.value_o, denormalise_.guard_o, denormalise_.sticky_o);
  drives(rounded_, rounded_exponent_);

  SC_METHOD(limit);
  reads(term_i, cut_exponent_, rounded_, rounded_exponent_);
  drives(term_o);
}

void MmaRound::place() {
  const TermBits& term = term_i.read();
  const bool has_value = term.significand.any();
  const int zeros = static_cast<int>(normalise_.zeros_o().read().word());
  const int leading = term.exponent.value + block_.input.int_bits - 1 - zeros;
  const int cut =
      block_.rounds_to_subnormals() ? std::max(leading, block_.grid.min_exponent) : leading;
  cut_exponent_.write({has_value, cut});
  shift_.write(Bits(32, cut - leading).gated(has_value));
}

void MmaRound::increment() {
  const int bits = rounded_.read().width();
  const Bits kept = denormalise_.value_o.read().slice(block_.random_bits, bits + 1);
  increment_ = gains_one(kept);
  const Bits sum = kept + Bits(bits + 1, increment_ ? 1 : 0);
  const bool carry = sum.msb();
  rounded_.write(mux(carry, sum >> 1, sum));
  rounded_exponent_.write({sum.any(), cut_exponent_.read().value + (carry ? 1 : 0)});
}

bool MmaRound::gains_one(const Bits& kept) const {
  const bool guard = denormalise_.guard_o.read();
  const bool sticky = denormalise_.sticky_o.read();
  if (!random_i) {
    // With no fraction bits, a value's parity is its biased exponent's.
    const bool odd = kept[0] && (block_.grid.frac_bits > 0 ||
                                 (cut_exponent_.read().value + block_.grid.bias) % 2 != 0);
    return rounding_increment(block_.mode, term_i.read().negative, odd, guard, sticky);
  }
  // The lost part, rounded to as many bits as are random, is added to the random number.
  const int bits = block_.random_bits + 1;
  const Bits lost = denormalise_.value_o.read().resized(block_.random_bits).resized(bits);
  const Rounding inner = block_.mode == Rounding::kStochasticA   ? Rounding::kTowardZero
                         : block_.mode == Rounding::kStochasticB ? Rounding::kNearestAway
                                                                 : Rounding::kNearestEven;
  const Bits carry_in(bits, rounding_increment(inner, false, lost[0], guard, sticky) ? 1 : 0);
  return (lost + random_i->read().resized(bits) + carry_in).msb();
}

void MmaRound::limit() {
  const TermBits& term = term_i.read();
  const Grid& grid = block_.grid;
  const Bits& rounded = rounded_.read();
  const Exponent& exponent = rounded_exponent_.read();

  // The top binade need not be full, as in E4M3.
  overflows_ = exponent.present &&
               (exponent.value > grid.max_exponent ||
                (exponent.value == grid.max_exponent && rounded.word() > grid.max_significand));
  const Exponent& tested =
      block_.tininess == Tininess::kBeforeRounding ? cut_exponent_.read() : exponent;
  const bool is_tiny = tested.value < grid.min_exponent || !rounded.msb();

  if (term.is_nan()) {
    term_o.write(TermBits::nan());
  } else if (term.is_infinite() || overflows_) {
    term_o.write(out_of_range());
  } else if (!exponent.present || (block_.flush && is_tiny)) {
    term_o.write(TermBits::zero(block_.signed_zero && term.negative));
  } else {
    term_o.write({Kind::kFinite, term.negative, exponent, rounded});
  }
}

TermBits MmaRound::out_of_range() const {
  const TermBits& term = term_i.read();
  const Grid& grid = block_.grid;
  const Overflow rule = block_.overflow;
  const bool mode_clamps = block_.mode == Rounding::kTowardZero ||
                           block_.mode == (term.negative ? Rounding::kUp : Rounding::kDown);
  const bool clamps = term.is_infinite()
                          ? rule == Overflow::kSatFinite
                          : rule == Overflow::kSatFinite || rule == Overflow::kSatPropagate ||
                                (rule != Overflow::kInfinity && mode_clamps);
  if (!clamps && grid.has_infinity) return TermBits::infinity(term.negative);
  const bool nan_stands_in = rule == Overflow::kInfinity || rule == Overflow::kSatNone41;
  if (!clamps && nan_stands_in && grid.has_nan) return TermBits::nan();
  if (grid.max_significand == 0) return TermBits::zero(false);
  return {Kind::kFinite, term.negative, {true, grid.max_exponent}, Bits(64, grid.max_significand)};
}

void MmaRound::list_nets(std::vector<Net>& list) const {
  list.push_back({"zeros", normalise_.zeros_o().view()});
  list.push_back({"guard", denormalise_.guard_o.view()});
  list.push_back({"sticky", denormalise_.sticky_o.view()});
  if (random_i) list.push_back({"random", random_i->locate()});
  list.push_back({"increment", &increment_});
  list.push_back({"overflows", &overflows_});
  Module::list_nets(list);
}

}  // namespace mmalab::sc
