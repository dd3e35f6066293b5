#include "vectors/explain/describe.h"

#include "model/netlist/knobs.h"
#include "support/layout.h"

namespace mmalab {
namespace {

std::string summary_of(const Decoder& block) {
  const Format& format = block.format;
  return concat(
      format.name,
      format.padding_bits > 0 ? concat(", low ", format.padding_bits, " bits ignored") : "",
      block.flush ? ", subnormals flushed" : "");
}

std::string summary_of(const Multiplier& block) {
  const auto top_bits = [](const char* factor, const WireType& type, int ignored) {
    return ignored > 0
               ? concat("top ", count_text(type.width() - ignored, "bit"), " of ", factor, ", ")
               : "";
  };
  return concat(block.is_truncated() ? "" : "exact products, ",
                top_bits("x", block.x, block.x_ignored_bits),
                top_bits("y", block.y, block.y_ignored_bits),
                block.dropped_columns > 0
                    ? concat("without ", count_text(block.dropped_columns, "low column"), ", ")
                    : "",
                block.normalise ? "normalised" : "not normalised",
                block.infinite_from ? concat(", infinite from 2^", *block.infinite_from) : "",
                block.zero_below ? concat(", zero below 2^", *block.zero_below) : "");
}

std::string summary_of(const Aligner& block) {
  const auto is_exact = [&](const AlignerLane& lane) {
    return lane.kept_bits >= lane.input.frac_bits - lane.input.min_exponent && !lane.drop_beyond;
  };
  if (block.fixed_point && !block.ones_complement && std::ranges::all_of(block.lanes, is_exact)) {
    return concat("fixed point with ", block.frac_bits, " fraction bits, exact");
  }
  std::vector<std::string> windows;
  std::vector<std::string> offsets;
  std::string drop;
  for (const AlignerLane& lane : block.lanes) {
    const std::string window = concat(lane.kept_bits);
    if (windows.empty() || windows.back() != window) windows.push_back(window);
    if (offsets.empty() || offsets.back() != concat(lane.offset))
      offsets.push_back(concat(lane.offset));
    if (lane.drop_beyond) drop = concat(", dropped beyond a shift of ", *lane.drop_beyond);
  }
  return concat(
      block.fixed_point ? "fixed point with " : "keeps ", join(windows, " and "),
      " fraction bits, ",
      block.ones_complement                ? "one's complement"
      : block.rounding == Rounding::kToOdd ? "the last one sticky"
                                           : "rounds " + rounding_words(block.rounding),
      block.floor ? concat(", floor ", *block.floor) : "",
      offsets == std::vector<std::string>{"0"} ? "" : ", offsets " + join(offsets, " and "), drop);
}

std::string summary_of(const Adder& block) {
  return concat(count_text(block.terms, "term"), block.from_zero ? " and +0, " : ", ",
                block.sum_bits(), " bits with the sign, ", block.wraps() ? "wraps" : "exact");
}

std::string summary_of(const Rounder& block) {
  return concat(
      rounding_words(block.mode), ", ", count_text(block.grid.frac_bits, "fraction bit"),
      !block.rounds_to_subnormals()
          ? concat(", flushed if tiny ", name_in(kTininessNames, block.tininess), " rounding")
      : block.flush ? ", subnormals flushed"
                    : "");
}

std::string summary_of(const RunningSum& block) {
  return concat("stays between blocks", block.start ? "" : ", starts at +0");
}

}  // namespace

std::string rounding_words(Rounding mode) {
  static constexpr std::array<Named<Rounding>, 9> kWords{{
      {"toward zero", Rounding::kTowardZero},
      {"to nearest even", Rounding::kNearestEven},
      {"to nearest, ties away", Rounding::kNearestAway},
      {"up", Rounding::kUp},
      {"down", Rounding::kDown},
      {"to odd", Rounding::kToOdd},
      {"stochastically (A)", Rounding::kStochasticA},
      {"stochastically (B)", Rounding::kStochasticB},
      {"stochastically (C)", Rounding::kStochasticC},
  }};
  return name_in(kWords, mode);
}

std::string datapath_summary(const Unit& unit) {
  const Knob& window = knob_named("fraction_bits");
  return concat(name_in(kWiringNames, unit.wiring), ", N = ", unit.n_fma,
                window.applies_to(unit.wiring) ? ", F = " + window.get(unit) : "");
}

std::string block_summary(const Node& node) {
  return std::visit([](const auto& block) { return summary_of(block); }, node.block);
}

std::string tap_name(const Netlist& netlist, Tap tap) {
  const Node& node = netlist.nodes[tap.node];
  return node.lanes == 1 ? node.name : concat(node.name, "[", tap.lane, "]");
}

}  // namespace mmalab
