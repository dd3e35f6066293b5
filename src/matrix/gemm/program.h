// A schedule laid out for one K: chains on the unit, and a stack program that joins them.
#pragma once

#include <cstdint>
#include <vector>

#include "matrix/gemm/gemm.h"

namespace mmalab {

// The places first <= i < first + count of the walk, which without steps are values of k.
struct DepthRange {
  std::size_t first = 0;
  std::size_t count = 0;
};

// Where c enters.
enum class CEntry { kNowhere, kUnit, kPromotedSum, kEpilogue };

// Each value on the stack is in the working format.
struct Operation {
  enum class Kind : std::uint8_t {
    kChain,  // pushes the result of chain number `index`
    kZero,
    kC,
    kBias,
    kAlpha,
    kBeta,
    kFactorA,  // at k = `index`
    kFactorB,
    kSave,  // pops into register `index`
    kCopy,  // pushes register `index`
    kTake,  // the same, for its last use
    kAdd,
    kMultiply,
    kFma,
    kRound,     // to format number `index`, to nearest even
    kRoundAsD,  // as the final cast does
  };
  enum class Stage : std::uint8_t { kPromote, kReduce, kEpilogue };

  Kind kind = Kind::kZero;
  Stage stage = Stage::kReduce;
  std::uint32_t index = 0;
};
inline constexpr std::size_t kProgramRegisters = 2;

struct ScheduleProgram {
  Walk walk;  // of all chains, end to end; empty if the schedule has no steps
  std::vector<DepthRange> chains;
  std::vector<std::vector<DepthRange>> splits;  // the same, by split; none if K is 0
  std::vector<Operation> operations;            // they leave D before its cast
  std::vector<Format> formats;

  CEntry c_entry = CEntry::kNowhere;
  std::size_t c_place = 0;  // of the chain that c may start
  bool promotes = false;
  bool has_epilogue = false;

  std::size_t k_at(std::size_t place) const { return walk.empty() ? place : walk[place]; }
};

// The problem's shapes have been checked. Throws Error if its schedule does not suit it.
ScheduleProgram lay_out(const GemmProblem& problem);

}  // namespace mmalab
