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
  if (std::holds_alternative<Adder>(node.block) || std::holds_alternative<RunningSum>(node.block))
    return std::nullopt;
  const int inputs_per_lane = std::holds_alternative<Multiplier>(node.block) ? 2 : 1;
  return product_lane(netlist, node.inputs[inputs_per_lane * tap.lane]);
}

// By how much a change on each wire moves `end`: 0 off its path, and otherwise 1 unless a
// multiplier follows.
std::vector<std::vector<Real>> gains_toward(const BlockTrace& trace, Tap end) {
  const std::vector<Node>& nodes = trace.netlist.nodes;
  std::vector<std::vector<Real>> gains;
  gains.reserve(nodes.size());
  for (const Node& node : nodes) gains.emplace_back(node.lanes);
  gains[end.node][end.lane] = Real::of(1);
  for (int n = end.node; n >= 0; --n) {
    const Node& node = nodes[n];
    if (std::holds_alternative<RunningSum>(node.block) && trace.inputs.running) continue;
    const bool multiplies = std::holds_alternative<Multiplier>(node.block);
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const Real& own = gains[n][i * node.lanes / node.inputs.size()];
      Real& gain = gains[node.inputs[i].node][node.inputs[i].lane];
      gain = gain + (multiplies ? own * trace.value(node.inputs[i ^ 1]) : own);
    }
  }
  return gains;
}

void account_for(const BlockTrace& trace, const Unit& unit, const Dot& dot, Outcome& outcome) {
  const Netlist& netlist = trace.netlist;
  const std::size_t end = trace.span.first + trace.span.count;
  const bool gives_d = end == dot.a.size() || (unit.k && end % *unit.k == 0);
  const auto gains =
      gains_toward(trace, gives_d ? netlist.result : netlist.carried.value_or(netlist.result));
  const auto add = [&](Real& total, Tap tap, const Real& change) {
    const Real effect = change * gains[tap.node][tap.lane];
    if (effect.is_finite()) total = total + effect;
  };
  for (int n = 0; n < static_cast<int>(netlist.nodes.size()); ++n) {
    const Node& node = netlist.nodes[n];
    const auto* multiplier = std::get_if<Multiplier>(&node.block);
    for (int lane = 0; lane < node.lanes; ++lane) {
      const Tap tap{n, lane};
      if (multiplier != nullptr && multiplier->is_truncated()) {
        const Real whole =
            trace.value(node.inputs[2 * lane]) * trace.value(node.inputs[2 * lane + 1]);
        add(outcome.truncation_error, tap, trace.value(tap) - whole);
      }
      if (std::holds_alternative<Rounder>(node.block))
        add(outcome.rounding_error, tap, trace.change(tap));
      if (!std::holds_alternative<Aligner>(node.block)) continue;
      add(outcome.alignment_error, tap, trace.change(tap));
      const auto product = product_lane(netlist, tap);
      if (!product || static_cast<std::size_t>(*product) >= trace.span.count) continue;
      const std::size_t k = trace.span.first + *product;
      const Real kept = trace.value(tap) * gains[n][lane];
      if (kept != exact_product(unit, dot, k)) outcome.changed_products.emplace(k, kept);
    }
  }
}

}  // namespace

Real exact_product(const Unit& unit, const Dot& dot, std::size_t k) {
  Real product = Real(unit.a, dot.a[k]) * Real(unit.b, dot.b[k]);
  for (const auto* scales : {&dot.scale_a, &dot.scale_b}) {
    if (!unit.scale || scales->empty()) continue;
    product = product * Real(unit.scale->format, (*scales)[k / unit.scale->lanes]);
  }
  return product;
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
  outcome.other_error =
      outcome.error - outcome.alignment_error - outcome.rounding_error - outcome.truncation_error;
  return outcome;
}

std::string ulps_text(const Format& acc, const Outcome& outcome) {
  if (!outcome.error.is_finite()) return "";
  int exponent = acc.min_exponent();
  if (!outcome.exact.is_zero()) exponent = std::max(exponent, outcome.exact.leading_exponent());
  return outcome.error.times_power_of_two(acc.frac_bits - (acc.is_integer() ? 0 : exponent))
      .text(4);
}

}  // namespace mmalab
