// The alignment shifter: brings its inputs to one exponent, E.
//
// E is the largest of the inputs' exponents, each plus its lane's `offset`, but at least `floor`;
// with `fixed_point` it is 0. Each input is rounded by `rounding` to a multiple of
// 2^(E - kept_bits), which is where bits are lost. Every output lane carries E if any input has an
// exponent, and keeps its input's kind and sign, also when nothing of its significand is left.
//
// With `ones_complement`, a finite lane whose sign is not the reference sign is inverted without
// the carry that would negate it, so its magnitude gains one in the last place kept. That holds for
// zeros and dropped lanes too, provided that some input has an exponent.
#pragma once

#include <algorithm>
#include <climits>
#include <optional>
#include <vector>

#include "model/formats/rounding.h"
#include "model/formats/term.h"

namespace mmalab {

struct AlignerLane {
  WireType input;
  int kept_bits = 0;               // F
  std::optional<int> drop_beyond;  // the input is lost whole if E - exponent exceeds this
  int offset = 0;                  // counts only in choosing E; 0 in fixed point

  bool operator==(const AlignerLane&) const = default;
};

struct Aligner {
  std::vector<AlignerLane> lanes;
  Rounding rounding = Rounding::kTowardZero;  // any but a stochastic one
  std::optional<int> floor;
  bool fixed_point = false;
  int frac_bits = 0;             // of the outputs: the largest kept_bits
  bool ones_complement = false;  // only with rounding toward zero
  std::optional<int> sign_lane;  // the input whose sign is the reference; otherwise that is +

  bool operator==(const Aligner&) const = default;

  // The most by which the lane's exponent can exceed E.
  int lift(const AlignerLane& lane) const {
    return fixed_point ? lane.input.max_exponent : -lane.offset;
  }

  WireType output_type() const {
    WireType type{1, frac_bits, INT_MAX, INT_MIN};
    const bool may_round_up = rounding != Rounding::kTowardZero && rounding != Rounding::kToOdd;
    for (const AlignerLane& lane : lanes) {
      // Only an unshifted input can round up past its own integer bits.
      const int spare_bits = lane.kept_bits + std::min(lift(lane), 0) - lane.input.frac_bits;
      const int carry = (may_round_up && spare_bits < 0) || (ones_complement && spare_bits <= 0);
      type.int_bits = std::max(type.int_bits, lane.input.int_bits + lift(lane) + carry);
      type.min_exponent = std::min(type.min_exponent, lane.input.min_exponent + lane.offset);
      type.max_exponent = std::max(type.max_exponent, lane.input.max_exponent + lane.offset);
    }
    if (floor) {
      type.min_exponent = std::max(type.min_exponent, *floor);
      type.max_exponent = std::max(type.max_exponent, *floor);
    }
    if (fixed_point) type.min_exponent = type.max_exponent = 0;
    return type;
  }
};

// E, or nothing if no input has an exponent. `input(i)` is the term of lane i.
template <typename Inputs>
std::optional<int> max_exponent(const Aligner& block, const Inputs& input) {
  bool found = false;
  int largest = 0;
  for (std::size_t i = 0; i < block.lanes.size(); ++i) {
    const auto& term = input(i);
    if (!term.has_exponent) continue;
    const int exponent = term.exponent + block.lanes[i].offset;
    largest = found ? std::max(largest, exponent) : exponent;
    found = true;
  }
  if (!found) return std::nullopt;
  return block.fixed_point ? 0 : std::max(largest, block.floor.value_or(largest));
}

// How many of its significand's low bits fall below the window; negative if it has room to spare.
inline int bits_below_window(const AlignerLane& lane, int exponent, int common_exponent) {
  return common_exponent - exponent + lane.input.frac_bits - lane.kept_bits;
}

inline bool is_dropped(const AlignerLane& lane, int exponent, int common_exponent) {
  return lane.drop_beyond && common_exponent - exponent > *lane.drop_beyond;
}

// The bits of the term's significand that the window has no place for.
template <typename Word>
Word lost_in_alignment(const AlignerLane& lane, const Term<Word>& term, int common_exponent) {
  if (is_dropped(lane, term.exponent, common_exponent)) return term.significand;
  return low_bits(term.significand,
                  std::max(bits_below_window(lane, term.exponent, common_exponent), 0));
}

// The reference sign of a one's complement: true for minus.
template <typename Inputs>
bool reference_sign(const Aligner& block, const Inputs& input) {
  return block.sign_lane && input(static_cast<std::size_t>(*block.sign_lane)).negative;
}

template <typename Word>
[[gnu::always_inline]] inline Term<Word> align(const Aligner& block, const AlignerLane& lane,
                                               const Term<Word>& term,
                                               std::optional<int> common_exponent,
                                               bool reference_negative = false) {
  Term<Word> aligned{term.kind, term.negative, common_exponent.has_value(),
                     common_exponent.value_or(0)};
  if (block.ones_complement && aligned.has_exponent && term.is_finite() &&
      term.negative != reference_negative) {
    aligned.significand = shift_left(Word{1}, block.frac_bits - lane.kept_bits);
  }
  if (!term.has_exponent || is_dropped(lane, term.exponent, aligned.exponent)) return aligned;

  const int lost_bits = bits_below_window(lane, term.exponent, aligned.exponent);
  // Two shifts, one of them by 0, since which way a term goes is too random to branch on.
  Word kept =
      shift_left(shift_right(term.significand, std::max(lost_bits, 0)), std::max(-lost_bits, 0));
  if (block.rounding != Rounding::kTowardZero && lost_bits > 0 &&
      rounds_away(block.rounding, term.negative, bit_at(kept, 0), term.significand, lost_bits)) {
    kept += 1;
  }
  aligned.significand += shift_left(kept, block.frac_bits - lane.kept_bits);
  return aligned;
}

}  // namespace mmalab
