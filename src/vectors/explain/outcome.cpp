#include "vectors/explain/outcome.h"

#include "vectors/explain/block_trace.h"

namespace mmalab {
namespace {

// The lane of a that a wire descends from, if it has passed no adder.
std::optional<int> product_lane(const Netlist& netlist, Tap tap) {
  const Node& node = netlist.nodes[tap.node];
  if (const auto* decoder = std::get_if<Decoder>(&node.block)) {
    return decoder->port == Port::kA ? std::optional(tap.lane) : std::nullopt;
  }
  if (std::holds_alternative<Adder>(node.block)) return std::nullopt;
  const int inputs_per_lane = std::holds_alternative<Multiplier>(node.block) ? 2 : 1;
  return product_lane(netlist, node.inputs[inputs_per_lane * tap.lane]);
}

void account_for(const BlockTrace& trace, const Unit& unit, const Dot& dot, Outcome& outcome) {
  for (int n = 0; n < static_cast<int>(trace.netlist.nodes.size()); ++n) {
    const Node& node = trace.netlist.nodes[n];
    const auto* aligner = std::get_if<Aligner>(&node.block);
    if (aligner == nullptr && !std::holds_alternative<Rounder>(node.block)) continue;
    Real& total = aligner != nullptr ? outcome.alignment_error : outcome.rounding_error;
    for (int lane = 0; lane < node.lanes; ++lane) {
      total = total + trace.change({n, lane});
      // A fixed-point sum loses nothing, and its scales may still be to come.
      if (aligner == nullptr || aligner->fixed_point) continue;
      const auto product = product_lane(trace.netlist, {n, lane});
      if (!product || static_cast<std::size_t>(*product) >= trace.span.count) continue;
      const std::size_t k = trace.span.first + *product;
      const Real kept = trace.value({n, lane});
      if (kept != exact_product(unit, dot, k)) outcome.changed_products.emplace(k, kept);
    }
  }
}

}  // namespace

Real exact_product(const Unit& unit, const Dot& dot, std::size_t k) {
  Real product = Real(unit.a, dot.a[k]) * Real(unit.b, dot.b[k]);
  if (!unit.scale) return product;
  const auto& [format, lanes, operands] = *unit.scale;
  return product * Real(format, dot.scale_a[k / lanes]) * Real(format, dot.scale_b[k / lanes]);
}

Outcome outcome_of(const Unit& unit, const Dot& dot) {
  Outcome outcome;
  Real running(unit.c_format(), dot.c);
  outcome.exact = running;
  outcome.d = make_ref_engine(unit)->run(
      dot, [&](const BlockSpan& span, const Netlist& netlist, const BlockInputs& inputs, Code d) {
        Real products = exact_product(unit, dot, span.first);
        for (std::size_t i = 1; i < span.count; ++i) {
          products = products + exact_product(unit, dot, span.first + i);
        }
        outcome.exact = outcome.exact + products;
        outcome.blocks.push_back({span, d, Real(unit.acc, d) - running - products});
        running = Real(unit.acc, d);
        account_for({span, netlist, inputs}, unit, dot, outcome);
      });
  outcome.error = running - outcome.exact;
  outcome.other_error = outcome.error - outcome.alignment_error - outcome.rounding_error;
  return outcome;
}

std::string ulps_text(const Format& acc, const Outcome& outcome) {
  if (!outcome.error.is_finite()) return "";
  int exponent = acc.min_exponent();
  if (!outcome.exact.is_zero()) exponent = std::max(exponent, outcome.exact.leading_exponent());
  return outcome.error.times_power_of_two(acc.is_integer() ? 0 : acc.frac_bits - exponent).text(4);
}

}  // namespace mmalab
