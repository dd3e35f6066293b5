// Seeded stimulus for any unit. docs/vectors.md says what each kind is aimed at.
//
//   const std::vector<Dot> dots = make_stimulus(unit, /*seed=*/1, /*count=*/2000);
#pragma once

#include "model/engine/engine.h"

namespace mmalab {

enum class StimulusKind {
  kMix,   // mostly kHard, with some kRandom
  kHard,  // every kind below kRandom
  kRandom,
  kRange,
  kCancel,
  kCarry,
  kEdge,
  kFloor,
  kTie,
  kSubnormal,
  kOverflow,
  kZero,
  kSpecial,
};
inline constexpr std::array<Named<StimulusKind>, 13> kStimulusKindNames{{
    {"mix", StimulusKind::kMix},
    {"hard", StimulusKind::kHard},
    {"random", StimulusKind::kRandom},
    {"range", StimulusKind::kRange},
    {"cancel", StimulusKind::kCancel},
    {"carry", StimulusKind::kCarry},
    {"edge", StimulusKind::kEdge},
    {"floor", StimulusKind::kFloor},
    {"tie", StimulusKind::kTie},
    {"subnormal", StimulusKind::kSubnormal},
    {"overflow", StimulusKind::kOverflow},
    {"zero", StimulusKind::kZero},
    {"special", StimulusKind::kSpecial},
}};

struct StimulusOptions {
  std::uint64_t seed = 1;
  StimulusKind kind = StimulusKind::kMix;
  // K of every vector. Without it most are one block, and the others are short or chained.
  std::optional<int> depth;
};

// Vector number `index`, which is also its position. It depends on the arguments alone.
Dot stimulus_at(const Unit& unit, const StimulusOptions& options, std::uint64_t index);

// Vectors 0 to count - 1.
std::vector<Dot> make_stimulus(const Unit& unit, const StimulusOptions& options, std::size_t count);
inline std::vector<Dot> make_stimulus(const Unit& unit, std::uint64_t seed, std::size_t count,
                                      StimulusKind kind = StimulusKind::kMix) {
  return make_stimulus(unit, {.seed = seed, .kind = kind}, count);
}

}  // namespace mmalab
