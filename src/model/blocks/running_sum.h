// The running sum: a term that stays between the blocks of a chain.
//
// In an instruction's first block the output is the block's input, or +0 if it has none. In each
// later block it is the term that the netlist's `carried` wire had in the block before. Lossless:
// the output's type holds both, and a significand is only shifted up to its fraction bits.
#pragma once

#include <algorithm>
#include <optional>

#include "model/formats/term.h"
#include "support/error.h"

namespace mmalab {

struct RunningSum {
  std::optional<WireType> start;  // of the input
  WireType carried;

  bool operator==(const RunningSum&) const = default;
#if __has_include("running_sum_member.h")  // only on the include path of programs for 0.1.0
#include "running_sum_member.h"
#endif

  WireType output_type() const {
    const WireType first = start.value_or(carried);
    return {std::max(first.int_bits, carried.int_bits),
            std::max(first.frac_bits, carried.frac_bits),
            std::min(first.min_exponent, carried.min_exponent),
            std::max(first.max_exponent, carried.max_exponent)};
  }
};

// `term`, from a wire of type `from`, as the block's output.
template <typename Word>
Term<Word> resume(const RunningSum& block, const WireType& from, Term<Word> term) {
  term.significand = shift_left(term.significand, block.output_type().frac_bits - from.frac_bits);
  return term;
}

}  // namespace mmalab
