// One matrix unit as a record of knobs. docs/designs.md says what each does.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "model/formats/format.h"
#include "model/formats/rounding.h"
#include "model/netlist/graph.h"

namespace mmalab {

enum class Wiring { kFused, kSplit, kExact, kPairwise, kGrouped, kScaled4, kInteger, kGraph };
inline constexpr std::array<Named<Wiring>, 8> kWiringNames{{
    {"fused", Wiring::kFused},
    {"split", Wiring::kSplit},
    {"exact", Wiring::kExact},
    {"pairwise", Wiring::kPairwise},
    {"grouped", Wiring::kGrouped},
    {"scaled4", Wiring::kScaled4},
    {"integer", Wiring::kInteger},
    {"graph", Wiring::kGraph},
}};

// The first so many wirings are described by knobs alone.
inline constexpr std::size_t kKnobWirings = 7;

enum class CPlace { kWithProducts, kAfterProducts };

// Which NaN a unit gives: one that follows the accumulator's format, or a given code.
enum class NanStyle { kQuiet, kAllOnes, kNegativeQuiet, kCode };

enum class Scaled { kBoth, kOnlyA, kOnlyB };

// One scale for a and one for b, or for just one of them, for each `lanes` consecutive products.
struct BlockScale {
  Format format;
  int lanes = 0;
  Scaled operands = Scaled::kBoth;

  bool operator==(const BlockScale&) const = default;

  bool scales_a() const { return operands != Scaled::kOnlyB; }
  bool scales_b() const { return operands != Scaled::kOnlyA; }
};

inline constexpr int kMostLanes = 128;
// `extra_bits` counts from fp32's fraction, whatever the accumulator.
inline constexpr int kFp32FracBits = 23;

struct Unit {
  Wiring wiring = Wiring::kFused;
  Format a;
  Format b;
  Format acc;
  std::optional<Format> c;  // of the first block's c, where it is not acc
  std::optional<BlockScale> scale;
  int n_fma = 1;
  std::optional<int> k;  // an instruction's depth: a new block starts at each multiple

  bool flush_inputs = false;
  Format via;  // split: the format that a and b are converted to

  bool normalise_products = false;
  bool flush_products = false;
  bool product_overflow = false;

  std::optional<int> fraction_bits = kFp32FracBits;  // F; nothing for an exact alignment
  Rounding align_rounding = Rounding::kTowardZero;
  bool sticky = false;
  std::optional<int> exponent_floor;
  std::optional<int> carry_bits;  // nothing for as many as the sum can need
  CPlace c_place = CPlace::kWithProducts;
  std::optional<Rounding> c_rounding;  // of the addition of c after the products; else `rounding`

  // Runs of group_lanes consecutive lanes go to the groups in turn. See lanes_of_groups().
  std::optional<int> groups;
  std::optional<int> group_lanes;

  // grouped: how the groups' sums are merged, and how c joins them.
  int merge_bits = 24;
  Rounding merge_rounding = Rounding::kDown;
  int sum_bits = 32;
  int c_bits = 24;
  std::optional<int> c_drop;
  std::optional<int> normalise_bits = 31;

  Rounding rounding = Rounding::kNearestEven;
  std::optional<int> keep;
  Overflow overflow = Overflow::kInfinity;
  bool flush_outputs = false;
  bool signed_zero = false;
  NanStyle nan_style = NanStyle::kQuiet;
  Code nan_code = 0;  // for NanStyle::kCode
  int random_bits = 16;
  std::uint64_t seed = 0;
  bool saturate = false;
  Tininess tininess = Tininess::kOnGrid;
  Graph graph;  // of the graph wiring, whose blocks take their defaults from the knobs above

  bool operator==(const Unit&) const = default;

  const Format& c_format() const { return c ? *c : acc; }
  // The code of a NaN result.
  Code nan() const;
  // The lanes of each group, ascending. One group holds them all unless a knob says otherwise.
  std::vector<std::vector<int>> lanes_of_groups() const;
};

// A wiring with its default knobs: fp16 into fp32, or int8 into int32, and N = 1.
Unit default_unit(Wiring wiring);

// Every format that the unit names.
std::vector<Format> formats_of(const Unit& unit);

// The unit as it runs on every block but the first, where c is the previous block's d.
Unit chained(Unit unit);

// Throws Error, with the reason, if the knobs make no sense together.
void validate(const Unit& unit);

}  // namespace mmalab
