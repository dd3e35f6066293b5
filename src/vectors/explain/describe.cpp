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
  return concat("exact products, ", block.normalise ? "normalised" : "not normalised",
                block.infinite_from ? concat(", infinite from 2^", *block.infinite_from) : "",
                block.zero_below ? concat(", zero below 2^", *block.zero_below) : "");
}

std::string summary_of(const Aligner& block) {
  if (block.fixed_point)
    return concat("fixed point with ", block.frac_bits, " fraction bits, exact");
  std::vector<std::string> windows;
  std::string drop;
  for (const AlignerLane& lane : block.lanes) {
    const std::string window = concat(lane.kept_bits);
    if (windows.empty() || windows.back() != window) windows.push_back(window);
    if (lane.drop_beyond) drop = concat(", dropped beyond a shift of ", *lane.drop_beyond);
  }
  return concat("keeps ", join(windows, " and "), " fraction bits, ",
                block.rounding == Rounding::kToOdd ? "the last one sticky"
                                                   : "rounds " + rounding_words(block.rounding),
                block.floor ? concat(", floor ", *block.floor) : "", drop);
}

std::string summary_of(const Adder& block) {
  return concat(count_text(block.terms, "term"), ", ", block.sum_bits(), " bits with the sign, ",
                block.wraps() ? "wraps" : "exact");
}

std::string summary_of(const Rounder& block) {
  return concat(rounding_words(block.mode), ", ", count_text(block.grid.frac_bits, "fraction bit"),
                block.flush ? ", subnormals flushed" : "");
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
