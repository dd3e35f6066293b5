// The table of knobs: each one's name, meaning, values and wirings.
#include "model/netlist/knobs.h"

namespace mmalab {
namespace {

using Formats = std::span<const Format>;

// How one kind of value is read and written.
template <typename Value>
struct Syntax {
  std::string allowed;
  std::function<Value(std::string_view, Formats)> parse;
  std::function<std::string(const Value&)> print;
  KnobValues values;
};

// The value is stored with `offset` added.
Syntax<int> integer_from(int low, int high, int offset = 0) {
  const std::string allowed = concat("an integer from ", low, " to ", high);
  return {allowed,
          [=](std::string_view text, Formats) {
            const auto value = parse_integer(text);
            if (!value || *value < low || *value > high) {
              throw Error(quoted_text(text), " is not ", allowed);
            }
            return static_cast<int>(*value) + offset;
          },
          [=](int value) { return concat(value - offset); },
          {.numbers = std::pair(low, high)}};
}

template <typename Value, std::size_t kCount>
Syntax<Value> one_of(const std::array<Named<Value>, kCount>& table) {
  return {join(names_in(table)),
          [&table](std::string_view text, Formats) { return value_in(table, text); },
          [&table](const Value& value) { return name_in(table, value); },
          {names_in(table)}};
}

// A value, or `word` for its absence.
template <typename Value>
Syntax<std::optional<Value>> or_word(const Syntax<Value>& inner, const std::string& word) {
  KnobValues values = inner.values;
  if (values.numbers || !values.words.empty()) values.words.push_back(word);
  return {concat(inner.allowed, ", or ", word),
          [=](std::string_view text, Formats custom) -> std::optional<Value> {
            if (lower_case(text) == word) return std::nullopt;
            try {
              return inner.parse(text, custom);
            } catch (const Error& error) {
              throw Error(error.what(), ", or ", word);
            }
          },
          [=](const std::optional<Value>& value) { return value ? inner.print(*value) : word; },
          values};
}

template <typename Value>
Syntax<Value> with_values(Syntax<Value> syntax, const KnobValues& values) {
  syntax.values = values;
  return syntax;
}

template <typename Value>
Knob knob(std::string name, Value Unit::*member, const Syntax<Value>& syntax,
          std::vector<Wiring> wirings, std::string meaning, std::string topic = "") {
  return {std::move(name),
          std::move(meaning),
          syntax.allowed,
          std::move(wirings),
          [=](const Unit& unit) { return syntax.print(unit.*member); },
          [=](Unit& unit, std::string_view text, Formats custom) {
            unit.*member = syntax.parse(text, custom);
          },
          false,
          syntax.values,
          std::move(topic)};
}

Knob as_alias(Knob spelling) {
  spelling.is_alias = true;
  return spelling;
}

constexpr std::array<Named<bool>, 4> kTruthNames{
    {{"true", true}, {"false", false}, {"yes", true}, {"no", false}}};
constexpr std::array<Named<Rounding>, 3> kAlignRoundingNames{
    {{"rz", Rounding::kTowardZero}, {"rd", Rounding::kDown}, {"rne", Rounding::kNearestEven}}};
constexpr std::array<Named<CPlace>, 2> kCPlaceNames{
    {{"with", CPlace::kWithProducts}, {"after", CPlace::kAfterProducts}}};
constexpr std::array<Named<NanStyle>, 3> kNanStyleNames{{
    {"quiet", NanStyle::kQuiet},
    {"all-ones", NanStyle::kAllOnes},
    {"negative-quiet", NanStyle::kNegativeQuiet},
}};

Knob nan_knob(std::vector<Wiring> wirings) {
  const std::string allowed = join(names_in(kNanStyleNames)) + ", or a code in hex";
  return {"nan",
          "the NaN that the unit gives",
          allowed,
          std::move(wirings),
          [](const Unit& unit) {
            if (unit.nan_style != NanStyle::kCode) return name_in(kNanStyleNames, unit.nan_style);
            return "0x" + to_hex(unit.nan_code, std::max(bit_length(unit.nan_code), 1));
          },
          [=](Unit& unit, std::string_view text, Formats) {
            const auto code = parse_hex(text);
            unit.nan_code = code.value_or(0);
            try {
              unit.nan_style = code ? NanStyle::kCode : value_in(kNanStyleNames, text);
            } catch (const Error&) {
              throw Error(quoted_text(text), " is not one of ", allowed);
            }
          },
          false,
          {names_in(kNanStyleNames)}};
}

std::vector<Knob> make_knobs() {
  using enum Wiring;
  const std::vector every{kFused, kSplit, kExact, kPairwise, kGrouped, kScaled4, kInteger, kGraph};
  const std::vector floating{kFused, kSplit, kExact, kPairwise, kGrouped, kScaled4, kGraph};
  const std::vector ready_made{kFused, kSplit, kExact, kPairwise, kGrouped, kScaled4};
  const std::vector windowed{kFused, kSplit, kGrouped, kScaled4};
  const std::vector single_sum{kFused, kSplit, kExact, kScaled4};
  const std::vector grouped{kGrouped};

  const Syntax<bool> truth = with_values(one_of(kTruthNames), {{"false", "true"}});
  const auto rounding =
      with_values(one_of(kRoundingNames), {{"rne", "rz", "rna", "ru", "rd", "rto"}});
  const auto overflow = with_values(one_of(kOverflowNames),
                                    {{"infinity", "sat-none", "sat-finite", "sat-propagate"}});
  const Syntax<Format> format{"a format's name", format_named,
                              [](const Format& value) { return value.name; }};
  const Syntax<BlockScale> scale{"FORMAT/LANES", parse_scale, scale_text};
  const Syntax<std::uint64_t> seed{"an integer from 0 to 2^64 - 1",
                                   [](std::string_view text, Formats) {
                                     if (const auto value = parse_unsigned(text)) return *value;
                                     throw Error(quoted_text(text),
                                                 " is not an integer from 0 to 2^64 - 1");
                                   },
                                   [](std::uint64_t value) { return concat(value); }};
  constexpr int kMostBits = 8000;
  const Syntax<int> window = integer_from(1, kMostBits);
  const Syntax<int> lanes = with_values(integer_from(1, kMostLanes), {});
  const auto block_length =
      with_values(lanes, {.numbers = std::pair(1, kMostLanes), .doubles = true});

  return {
      knob("wiring", &Unit::wiring, with_values(one_of(kWiringNames), {}), every,
           "how the blocks are connected"),
      knob("a", &Unit::a, format, every, "format of a"),
      knob("b", &Unit::b, format, every, "format of b"),
      knob("acc", &Unit::acc, format, every, "format of the accumulator and of d"),
      knob("c", &Unit::c, or_word(format, "acc"), every, "format of c"),
      knob("scale", &Unit::scale, or_word(scale, "none"), floating,
           "format of the block scales, and products per scale"),
      knob("n_fma", &Unit::n_fma, block_length, every, "N: products in one block", "N"),
      knob("k", &Unit::k, or_word(with_values(integer_from(1, 1 << 20), {}), "any"), every,
           "products in one instruction; each starts a new block"),
      knob("flush_inputs", &Unit::flush_inputs, truth, floating, "subnormal a, b and c become zero",
           "flushing of inputs"),
      knob("via", &Unit::via, format, {kSplit}, "format that a and b are converted to"),
      knob("normalise_products", &Unit::normalise_products, truth, windowed,
           "a product's exponent follows from its value"),
      knob("flush_products", &Unit::flush_products, truth, ready_made,
           "products below the accumulator's normal range become zero", "flushing of products"),
      knob("product_overflow", &Unit::product_overflow, truth,
           {kFused, kSplit, kExact, kGrouped, kScaled4},
           "products beyond the accumulator's range become infinite"),
      knob("groups", &Unit::groups, or_word(lanes, "auto"), {kSplit, kGrouped},
           "groups of products in one block"),
      knob("group_lanes", &Unit::group_lanes, or_word(lanes, "auto"), {kSplit, kGrouped, kScaled4},
           "consecutive lanes that go to one group"),
      knob("extra_bits", &Unit::fraction_bits,
           or_word(integer_from(1 - kFp32FracBits, kMostBits - kFp32FracBits, kFp32FracBits),
                   "exact"),
           windowed, "F - 23: alignment bits beyond fp32's fraction"),
      as_alias(knob("fraction_bits", &Unit::fraction_bits, or_word(window, "exact"), windowed,
                    "F: fraction bits that alignment keeps", "F")),
      knob("align_rounding", &Unit::align_rounding, one_of(kAlignRoundingNames), windowed,
           "how alignment rounds each term", "alignment rounding"),
      knob("sticky", &Unit::sticky, truth, windowed, "alignment keeps a sticky bit for each term"),
      knob("exponent_floor", &Unit::exponent_floor, or_word(integer_from(-200000, 200000), "none"),
           windowed, "least exponent that terms are aligned to", "floor"),
      knob("carry_bits", &Unit::carry_bits, or_word(integer_from(0, 8), "full"), windowed,
           "carry bits of the adder tree; a larger sum wraps"),
      knob("merge_bits", &Unit::merge_bits, window, grouped,
           "fraction bits kept when the groups' sums are aligned"),
      knob("merge_rounding", &Unit::merge_rounding, one_of(kAlignRoundingNames), grouped,
           "rounding of each step between the groups and the rounder"),
      knob("sum_bits", &Unit::sum_bits, window, grouped,
           "fraction bits of the products' sum when it meets c"),
      knob("c_bits", &Unit::c_bits, window, grouped, "fraction bits of c when it meets that sum"),
      knob("c_drop", &Unit::c_drop, or_word(integer_from(0, kMostBits), "none"), grouped,
           "c is dropped if it is shifted by more than this"),
      knob("normalise_bits", &Unit::normalise_bits, or_word(integer_from(1, 62), "exact"), grouped,
           "fraction bits of the normalised total, before the rounder"),
      knob("c_place", &Unit::c_place, one_of(kCPlaceNames), single_sum,
           "c is summed with the products, or added to their rounded sum"),
      knob("c_rounding", &Unit::c_rounding, or_word(rounding, "same"), single_sum,
           "rounding of the addition of c after the products"),
      knob("rounding", &Unit::rounding, rounding, floating, "rounding to the accumulator's format",
           "final rounding"),
      knob("keep", &Unit::keep, or_word(integer_from(0, 60), "all"), ready_made,
           "most fraction bits that a result keeps"),
      knob("overflow", &Unit::overflow, overflow, floating,
           "what a result beyond the largest finite value becomes"),
      knob("flush_outputs", &Unit::flush_outputs, truth, floating, "subnormal results become zero",
           "flushing of outputs"),
      knob("tininess", &Unit::tininess, with_values(one_of(kTininessNames), {}), floating,
           "a result is judged subnormal on the grid, or before or after rounding"),
      knob("signed_zero", &Unit::signed_zero, truth, floating,
           "zero results have IEEE 754's sign; otherwise they are +0"),
      nan_knob(floating),
      knob("random_bits", &Unit::random_bits, with_values(integer_from(1, 32), {}), floating,
           "random bits of a stochastic rounding"),
      knob("seed", &Unit::seed, seed, floating, "seed of a stochastic rounding"),
      knob("saturate", &Unit::saturate, truth, {kInteger, kGraph},
           "each block's sum is clamped; otherwise it wraps"),
      knob("graph", &Unit::graph, Syntax<Graph>{"a table of blocks", parse_graph, graph_text},
           {kGraph}, "the blocks, and what each reads"),
  };
}

}  // namespace

const std::vector<Knob>& all_knobs() {
  static const std::vector<Knob> knobs = make_knobs();
  return knobs;
}

}  // namespace mmalab
