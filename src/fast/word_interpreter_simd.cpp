#include "fast/highway_targets.h"
#include "fast/overflow_rule.h"
#include "fast/word_interpreter.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fast/word_interpreter_simd.cpp"
#include "hwy/foreach_target.h"
// After foreach_target.h, since each target includes it anew.
#include "fast/word_lanes.h"

HWY_BEFORE_NAMESPACE();
namespace mmalab::HWY_NAMESPACE {
namespace {

// Below every exponent, also after a few have been added to it.
constexpr std::int64_t kNone = -(std::int64_t{1} << 40);

// A term in each lane. `negative`, `infinite` and `nan` are flags.
struct Terms {
  Words significand;
  Words exponent;
  Words negative;
  Words infinite;
  Words nan;
};
constexpr int kTermWords = 5 * kWordLanes;

HWY_INLINE Words has_exponent(const Terms& x) {
  return less(words(kNone / 2), x.exponent);
}

// Makes the other fields agree with the flags: NaN wins over infinity, and neither has a number.
HWY_INLINE Terms settled(const Terms& x) {
  const Words special = x.infinite | x.nan;
  return {unless(special, x.significand), pick(special, words(kNone), x.exponent),
          unless(x.nan, x.negative), unless(x.nan, x.infinite), x.nan};
}

Terms decoded(const Decoder& decoder, Words code) {
  const Format& format = decoder.format;
  const Words negative = is_set(code & words(format.sign_mask()));
  if (format.is_integer()) {
    const Words size = negated_if(negative, code) & ones(format.integer_bits);
    return {size, is_zero(size) & words(kNone), negative, words(0), words(0)};
  }
  const Words magnitude = shr(code, words(format.padding_bits)) & ones(format.magnitude_bits());
  const Words largest = words(format.max_finite_magnitude());
  const Words field = shr(magnitude, words(format.frac_bits));
  const Words subnormal = is_zero(field) & flag(format.has_zero);
  Words significand =
      (magnitude & ones(format.frac_bits)) | unless(subnormal, words(Code{1} << format.frac_bits));
  significand = unless(subnormal & flag(decoder.flush), significand);
  const Words exponent = hn::Max(field - words(format.bias), words(format.min_exponent()));
  const Words beyond = below(largest, magnitude);
  const Words infinite = beyond & equal(magnitude, largest + words(1)) & flag(format.has_infinity);
  const Words lone_sign = is_zero(magnitude) & negative & flag(!format.has_negative_zero());
  return settled({significand, pick(is_zero(significand), words(kNone), exponent), negative,
                  infinite, unless(infinite, beyond) | (lone_sign & flag(format.has_zero))});
}

Words truncated_times(const Multiplier& block, Words x, Words y) {
  Words product = words(0);
  for (int row = block.y_ignored_bits; row < block.y.width(); ++row) {
    const int missing = std::clamp(block.dropped_columns - row, 0, 64);
    const Words kept = unless(ones(missing) | ones(std::min(block.x_ignored_bits, 64)), x);
    product += shl(kept, words(row)) & is_set(y & words(Code{1} << row));
  }
  return product;
}

Terms multiplied(const Multiplier& block, const Terms& x, const Terms& y) {
  const Words x_is_zero = unless(x.infinite, is_zero(x.significand));
  const Words y_is_zero = unless(y.infinite, is_zero(y.significand));
  Terms product{block.is_truncated() ? truncated_times(block, x.significand, y.significand)
                                     : times(x.significand, y.significand),
                pick(has_exponent(x) & has_exponent(y), x.exponent + y.exponent, words(kNone)),
                x.negative ^ y.negative, x.infinite | y.infinite, x.nan | y.nan};
  product.nan |= product.infinite & (x_is_zero | y_is_zero);
  if (block.normalise || block.infinite_from || block.zero_below) {
    const Words nonzero = is_set(product.significand);
    const Words length = bit_count(product.significand);
    const Words leading = product.exponent + length - words(block.raw_frac_bits() + 1);
    if (block.normalise) {
      product.exponent = pick(nonzero, leading, words(kNone));
      product.significand = shl(product.significand, words(block.width()) - length);
    }
    if (block.infinite_from) {
      product.infinite |= unless(less(leading, words(*block.infinite_from)), nonzero);
    }
    if (block.zero_below) {
      const Words tiny = nonzero & less(leading, words(*block.zero_below));
      product.significand = unless(tiny, product.significand);
      product.exponent = pick(tiny, words(kNone), product.exponent);
    }
  }
  return settled(product);
}

// x * 2^-distance, cut, and the lost part from bit 63 down, with a sticky last bit.
struct Shifted {
  Words kept;
  Words lost;
};

HWY_INLINE Shifted shifted(Words x, Words distance) {
  const Words right = hn::Max(distance, words(0));
  const Words excess = hn::Max(right - words(64), words(0));
  const Words near = shr(x, excess);
  const Words sticky = unless(equal(shl(near, excess), x), words(1));
  return {shl(shr(x, right), right - distance), shl(near, words(64) - right + excess) | sticky};
}

HWY_INLINE Words is_nearer_above(Words lost, Words odd) {
  return less(lost, words(0)) & (is_set(lost + lost) | odd);
}

Words goes_away(Rounding mode, Words lost, Words negative, Words odd, int random_bits = 0,
                const std::uint64_t* random = nullptr) {
  using enum Rounding;
  if (mode == kTowardZero) return words(0);
  if (mode == kNearestEven) return is_nearer_above(lost, odd);
  if (mode == kNearestAway) return less(lost, words(0));
  if (mode == kUp) return unless(negative, is_set(lost));
  if (mode == kDown) return negative & is_set(lost);
  if (mode == kToOdd || random == nullptr) return unless(odd, is_set(lost));
  Words head = shr(lost, words(64 - random_bits));
  const Words tail = shl(lost, words(random_bits));
  if (mode == kStochasticB) head -= less(tail, words(0));
  if (mode == kStochasticC) head -= is_nearer_above(tail, is_set(head & words(1)));
  return less(ones(random_bits), head + load_codes(random));
}

Terms aligned(const Aligner& block, const AlignerLane& lane, Terms x, Words common,
              Words reference) {
  const Words gap = (common - x.exponent) & has_exponent(x);
  if (lane.drop_beyond) x.significand = unless(less(words(*lane.drop_beyond), gap), x.significand);
  auto [kept, lost] = shifted(x.significand, gap + words(lane.input.frac_bits - lane.kept_bits));
  kept -= goes_away(block.rounding, lost, x.negative, is_set(kept & words(1)));
  if (block.ones_complement) {
    kept -= unless(x.infinite | x.nan | equal(common, words(kNone)), x.negative ^ reference);
  }
  x.significand = shl(kept, words(block.frac_bits - lane.kept_bits));
  x.exponent = common;
  return x;
}

Terms rounded(const Rounder& block, const Terms& x, const std::uint64_t* random) {
  const Grid& grid = block.grid;
  const Words last_bit = x.exponent - words(block.input.frac_bits);
  const Words least = words(grid.min_exponent);
  Words exponent = last_bit + bit_count(x.significand) - words(1);
  const Words was_tiny = less(exponent, least);
  if (block.rounds_to_subnormals()) exponent = hn::Max(exponent, least);
  auto [kept, lost] = shifted(x.significand, exponent - words(grid.frac_bits) - last_bit);
  const Words odd = grid.frac_bits > 0
                        ? is_set(kept & words(1))
                        : is_set(kept) & is_set((exponent + words(grid.bias)) & words(1));
  kept -= goes_away(block.mode, lost, x.negative, odd, block.random_bits, random);
  const Words carry = shr(kept, words(grid.frac_bits + 1));
  kept = shr(kept, carry);
  exponent += carry;
  if (!block.rounds_to_subnormals()) {
    kept = unless(block.tininess == Tininess::kBeforeRounding ? was_tiny : less(exponent, least),
                  kept);
  }

  const Words top = words(grid.max_exponent);
  const Words largest = words(grid.max_significand);
  const Words beyond =
      x.infinite |
      (is_set(kept) & (less(top, exponent) | (equal(exponent, top) & less(largest, kept))));
  kept = unless(flag(block.flush) & is_zero(shr(kept, words(grid.frac_bits))), kept);
  Terms result{pick(beyond, largest, kept), pick(beyond, top, exponent), x.negative, words(0),
               x.nan};
  if (!hn::AllTrue(kWords, beyond == words(0))) {
    for (int kind = 0; kind < 4; ++kind) {
      const bool negative = kind % 2 != 0;
      const bool infinite = kind >= 2;
      const Words here =
          unless((x.negative ^ flag(negative)) | (x.infinite ^ flag(infinite)), beyond);
      const Beyond rule = beyond_grid(block, negative, infinite);
      result.infinite |= here & flag(rule == Beyond::kInfinity);
      result.nan |= here & flag(rule == Beyond::kNan);
    }
  }
  const Words zero = unless(result.infinite, is_zero(result.significand));
  result.exponent = pick(zero, words(kNone), result.exponent);
  result.negative = unless(zero & (beyond | flag(!block.signed_zero)), result.negative);
  return settled(result);
}

Words encoded(const Encoder& block, const Terms& x) {
  const Format& format = block.format;
  const Words sign = words(format.sign_mask());
  if (format.is_integer()) {
    const Words limit = sign - unless(x.negative, words(1));
    const Words clamps = x.infinite | (flag(block.saturate) & below(limit, x.significand));
    const Words size = pick(clamps, limit, x.significand);
    return pick(x.nan, words(block.nan), negated_if(x.negative, size) & ones(format.integer_bits));
  }
  const Words zero = unless(x.infinite, is_zero(x.significand));
  Words magnitude = shl(x.exponent + words(format.bias - 1), words(format.frac_bits)) +
                    shl(x.significand, words(format.frac_bits - block.input.frac_bits));
  magnitude = pick(x.infinite, words(format.max_finite_magnitude() + 1), unless(zero, magnitude));
  const Words negative = unless(zero & flag(!format.has_negative_zero()), x.negative);
  return pick(x.nan, words(block.nan),
              (negative & sign) | shl(magnitude, words(format.padding_bits)));
}

// One vector of columns, through every node. `scratch` starts with the offset of each node's wires.
class Interpreter {
 public:
  Interpreter(const RowInputs& inputs, int col, std::int64_t* scratch)
      : inputs_(inputs), col_(col), scratch_(scratch) {}

  Words run(const Netlist& netlist) {
    for (std::size_t n = 0; n < netlist.nodes.size(); ++n) {
      output_ = scratch_ + scratch_[n];
      run_node(netlist.nodes[n]);
    }
    return encoded(netlist.encoder, read(netlist.result));
  }

 private:
  HWY_INLINE Terms read(Tap tap) const {
    const std::int64_t* from = scratch_ + scratch_[tap.node] + tap.lane * kTermWords;
    return {load_words(from), load_words(from + kWordLanes), load_words(from + 2 * kWordLanes),
            load_words(from + 3 * kWordLanes), load_words(from + 4 * kWordLanes)};
  }

  HWY_INLINE void put(Words field) {
    hn::StoreU(field, kWords, output_);
    output_ += kWordLanes;
  }

  HWY_INLINE void write(const Terms& x) {
    put(x.significand);
    put(x.exponent);
    put(x.negative);
    put(x.infinite);
    put(x.nan);
  }

  void run_node(const Node& node) {
    if (const auto* decoder = std::get_if<Decoder>(&node.block)) {
      const Code* codes = inputs_.ports[static_cast<int>(decoder->port)] + col_;
      for (int i = 0; i < node.lanes; ++i)
        write(decoded(*decoder, load_codes(codes + i * kTileCols)));
    } else if (const auto* multiplier = std::get_if<Multiplier>(&node.block)) {
      for (int i = 0; i < node.lanes; ++i) {
        write(multiplied(*multiplier, read(node.inputs[2 * i]), read(node.inputs[2 * i + 1])));
      }
    } else if (const auto* aligner = std::get_if<Aligner>(&node.block)) {
      align_all(*aligner, node.inputs);
    } else if (const auto* adder = std::get_if<Adder>(&node.block)) {
      add_all(*adder, node.inputs);
    } else {
      const auto& rounder = std::get<Rounder>(node.block);
      for (int i = 0; i < node.lanes; ++i) {
        const int at = (rounder.first_random + i) * kTileCols + col_;
        write(rounded(rounder, read(node.inputs[i]),
                      is_stochastic(rounder.mode) ? inputs_.random + at : nullptr));
      }
    }
  }

  void align_all(const Aligner& block, const std::vector<Tap>& taps) {
    Words common = words(kNone);
    for (std::size_t i = 0; i < taps.size(); ++i) {
      const Terms x = read(taps[i]);
      common = hn::Max(common, x.exponent + (has_exponent(x) & words(block.lanes[i].offset)));
    }
    const Words reference = block.sign_lane ? read(taps[*block.sign_lane]).negative : words(0);
    const Words raised = block.fixed_point ? words(0)
                         : block.floor     ? hn::Max(common, words(*block.floor))
                                           : common;
    common = pick(equal(common, words(kNone)), common, raised);
    for (std::size_t i = 0; i < taps.size(); ++i) {
      write(aligned(block, block.lanes[i], read(taps[i]), common, reference));
    }
  }

  void add_all(const Adder& block, const std::vector<Tap>& taps) {
    Words sum = words(0);
    Words zero_is_negative = flag(!block.cancels_negative && !block.from_zero);
    Words plus_infinity = words(0);
    Words minus_infinity = words(0);
    Words nan = words(0);
    for (const Tap tap : taps) {
      const Terms x = read(tap);
      sum += negated_if(x.negative, x.significand);
      zero_is_negative =
          block.cancels_negative ? zero_is_negative | x.negative : zero_is_negative & x.negative;
      plus_infinity |= unless(x.negative, x.infinite);
      minus_infinity |= x.negative & x.infinite;
      nan |= x.nan;
    }
    if (block.wraps()) {
      const Words sign = words(Code{1} << (block.sum_bits() - 1));
      sum = ((sum & ones(block.sum_bits())) ^ sign) - sign;
    }
    const Words infinite = plus_infinity | minus_infinity;
    const Words negative = less(sum, words(0));
    write(settled({negated_if(negative, sum), read(taps.front()).exponent,
                   pick(infinite, minus_infinity, negative | (is_zero(sum) & zero_is_negative)),
                   infinite, nan | (plus_infinity & minus_infinity)}));
  }

  const RowInputs& inputs_;
  int col_;
  std::int64_t* scratch_;
  std::int64_t* output_ = nullptr;
};

void interpret(const Netlist& netlist, const RowInputs& inputs,
               AlignedVector<std::int64_t>& scratch, Code* d) {
  const std::size_t nodes = netlist.nodes.size();
  std::size_t size = (nodes / kMostSimdLanes + 1) * kMostSimdLanes;
  if (scratch.size() < size) scratch.resize(size);
  for (std::size_t n = 0; n < nodes; ++n) {
    scratch[n] = static_cast<std::int64_t>(size);
    size += netlist.nodes[n].lanes * kTermWords;
  }
  if (scratch.size() < size) scratch.resize(size);
  for (int col = 0; col < inputs.cols; col += kWordLanes) {
    const Words codes = Interpreter(inputs, col, scratch.data()).run(netlist);
    hn::StoreU(as_unsigned(codes), kUnsignedWords, d + col);
  }
}

}  // namespace
}  // namespace mmalab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mmalab {

HWY_EXPORT(interpret);
void interpret_words(const Netlist& netlist, const RowInputs& inputs,
                     AlignedVector<std::int64_t>& scratch, Code* d) {
  HWY_DYNAMIC_DISPATCH(interpret)(netlist, inputs, scratch, d);
}

}  // namespace mmalab
#endif
