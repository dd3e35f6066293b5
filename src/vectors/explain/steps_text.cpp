// Walks the netlist, and writes the steps that work lane by lane.
#include <climits>

#include "model/blocks/value.h"
#include "support/layout.h"
#include "vectors/explain/block_trace.h"
#include "vectors/explain/describe.h"

namespace mmalab {
namespace {

std::string step_heading(const Node& node) {
  return concat("\n", node.name, ": ", block_summary(node), "\n");
}

// A factor shows the code that it came from, also through a conversion.
OperandText factor_text(const BlockTrace& trace, Tap tap) {
  const Node& node = trace.netlist.nodes[tap.node];
  if (std::holds_alternative<Decoder>(node.block)) return operand_text(trace, tap);
  const bool is_converted = std::holds_alternative<Rounder>(node.block);
  return {is_converted ? factor_text(trace, node.inputs[tap.lane]).code : "",
          trace.value(tap).text()};
}

std::string product_remark(const Multiplier& block, const Real& x, const Real& y,
                           const Real& product) {
  if (product.is_nan() && !x.is_nan() && !y.is_nan()) return "0 times infinity";
  if (product == x * y) return "";
  if (block.is_truncated() && product.is_finite())
    return "truncated by " + (x * y - product).abs().text(4);
  return product.is_finite() ? "flushed to zero" : "overflow";
}

// The inputs of a lane that only pads the block, or that a person wrote as zeros.
bool is_blank_lane(const BlockTrace& trace, Tap x, Tap y) {
  const auto is_plain_zero = [&](Tap tap) {
    return trace.term(tap).is_zero() && !trace.term(tap).has_exponent &&
           factor_text(trace, tap).remark.empty();
  };
  const bool shows_codes = !factor_text(trace, x).code.empty();
  return is_plain_zero(x) && (shows_codes ? is_plain_zero(y) : trace.term(y).is_finite());
}

std::string factor_heading(const Netlist& netlist, const Node& node, std::size_t side) {
  const int first = node.inputs[side].node;
  const int last = node.inputs[node.inputs.size() - 2 + side].node;
  return concat(netlist.nodes[first].name, first == last ? "" : "...");
}

// Which of the encoder's rules, if it has any, gives a NaN its code.
std::string nan_rule_text(const BlockTrace& trace) {
  const Netlist& netlist = trace.netlist;
  if (netlist.encoder.nan_rules.empty() || trace.term(netlist.result).kind != Kind::kNan) return "";
  const auto watched = [&](std::size_t i) -> const Term<Wide>& {
    return trace.term(netlist.watched[i]);
  };
  const Code code = choose_nan(netlist.encoder, watched, trace.inputs[Port::kC].front());
  Encoder numbering = netlist.encoder;
  numbering.nan = 0;
  Code number = 0;
  for (NanRule& rule : numbering.nan_rules) rule = {rule.terms, rule.as_sum, ++number};
  number = choose_nan(numbering, watched, 0);
  return concat(
      "\nencode: the NaN is ", to_hex(code, netlist.encoder.format.bits()),
      number == 0 ? ", since no rule applies" : concat(", by rule ", number),
      number > 0 && netlist.encoder.nan_rules[number - 1].passes_c ? ", with c's payload\n" : "\n");
}

}  // namespace

OperandText operand_text(const BlockTrace& trace, Tap tap) {
  const auto& decoder = std::get<Decoder>(trace.netlist.nodes[tap.node].block);
  const Format& format = decoder.format;
  const Code code = trace.inputs[decoder.port][tap.lane];
  std::vector<std::string> remarks;
  if (low_bits(code, format.padding_bits) != 0) remarks.emplace_back("cut to " + format.name);
  if (is_subnormal_code(format, code)) {
    remarks.emplace_back(decoder.flush ? "subnormal and flushed" : "subnormal");
  }
  return {to_hex(code, format.bits()), trace.value(tap).text(),
          remarks.empty() ? "" : concat(port_name(decoder.port), " is ", join(remarks))};
}

std::string rounding_remark(const BlockTrace& trace, Tap tap) {
  const Node& node = trace.netlist.nodes[tap.node];
  const auto& block = std::get<Rounder>(node.block);
  const Term<Wide>& input = trace.term(node.inputs[tap.lane]);
  const Term<Wide>& output = trace.term(tap);
  if (!input.is_finite()) return input.kind == output.kind ? "" : "by the overflow rule";
  if (input.is_zero()) return input.negative && !output.negative ? "a zero result is +0" : "";

  const std::uint64_t random =
      is_stochastic(block.mode) ? trace.inputs.random[block.first_random + tap.lane] : 0;
  Rounder unbounded = block;
  unbounded.flush = false;
  unbounded.grid.max_exponent = INT_MAX;
  const Real rounded(round(unbounded, input, random), block.grid.frac_bits);
  std::vector<std::string> remarks;
  if (rounded != trace.value(tap)) {
    remarks.emplace_back(output.is_zero() ? "subnormal, flushed" : "overflow");
  } else if (bit_length(output.significand) <= block.grid.frac_bits) {
    remarks.emplace_back(output.is_zero() ? "underflow" : "subnormal");
  }
  if (is_stochastic(block.mode)) {
    remarks.push_back(concat("random ", random, "/2^", block.random_bits));
  }
  return join(remarks);
}

std::string products_text(const BlockTrace& trace, int node) {
  const Node& array = trace.netlist.nodes[node];
  std::vector<TextRow> rows;
  std::vector<int> blank;
  for (int lane = 0; lane < array.lanes; ++lane) {
    const Tap x = array.inputs[2 * lane];
    const Tap y = array.inputs[2 * lane + 1];
    if (is_blank_lane(trace, x, y)) {
      blank.push_back(lane);
      continue;
    }
    const OperandText left = factor_text(trace, x);
    const OperandText right = factor_text(trace, y);
    const Real product = trace.value({node, lane});
    const Term<Wide>& term = trace.term({node, lane});
    const int x_exponent = trace.term(x).exponent;
    const int y_exponent = trace.term(y).exponent;
    const std::string exponent =
        concat(x_exponent, y_exponent < 0 ? " - " : " + ", std::abs(y_exponent),
               x_exponent + y_exponent == term.exponent ? " =" : " ->");
    std::vector<std::string> remarks{
        left.remark, right.remark,
        product_remark(std::get<Multiplier>(array.block), trace.value(x), trace.value(y), product)};
    std::erase(remarks, "");
    const bool shows_exponent =
        term.has_exponent && array.type.min_exponent < array.type.max_exponent;
    rows.push_back({concat(lane), left.code, left.value, right.code, right.value, product.text(),
                    shows_exponent ? exponent : "", shows_exponent ? concat(term.exponent) : "",
                    join(remarks, "; ")});
  }
  const TextRow heading{"lane",
                        "code",
                        factor_heading(trace.netlist, array, 0),
                        "code",
                        factor_heading(trace.netlist, array, 1),
                        "product",
                        "",
                        "exp"};
  return concat(step_heading(array), columns_text(heading, rows, "rrrrrrrrl"),
                blank.empty()
                    ? ""
                    : wrapped_text("  zero in lane" + std::string(blank.size() > 1 ? "s " : " "),
                                   ranges_text(blank), 4));
}

std::string rounded_lanes_text(const BlockTrace& trace, int node) {
  const Node& rounder = trace.netlist.nodes[node];
  std::vector<TextRow> rows;
  for (int lane = 0; lane < rounder.lanes; ++lane) {
    const Tap from = rounder.inputs[lane];
    const Tap to{node, lane};
    if (trace.value(from) == trace.value(to)) continue;
    rows.push_back({tap_name(trace.netlist, from), trace.value(from).text(12),
                    trace.value(to).text(12), rounding_remark(trace, to)});
  }
  if (rows.empty())
    return concat("\n", rounder.name, ": ", block_summary(rounder), "; no value changes\n");
  return step_heading(rounder) + columns_text({"", "before", "after"}, rows, "lrrl");
}

std::string steps_text(const BlockTrace& trace) {
  const std::vector<Node>& nodes = trace.netlist.nodes;
  const int count = static_cast<int>(nodes.size());
  std::string text;
  for (int n = 0; n < count; ++n) {
    const Block& block = nodes[n].block;
    if (const auto* decoder = std::get_if<Decoder>(&block)) {
      // The other operands stand in the tables of the multipliers.
      if (decoder->port != Port::kC) continue;
      const OperandText c = operand_text(trace, {n, 0});
      text += concat("\n", nodes[n].name, ": ", c.code, " = ", c.value,
                     c.remark.empty() ? "" : "; ", c.remark, "\n");
    } else if (std::holds_alternative<Multiplier>(block)) {
      text += products_text(trace, n);
    } else if (std::holds_alternative<Rounder>(block)) {
      text += rounded_lanes_text(trace, n);
    } else if (std::holds_alternative<RunningSum>(block)) {
      text += concat("\n", nodes[n].name, ": ",
                     trace.inputs.running ? "from the block before, " : "starts at ",
                     trace.value({n, 0}).text(17), "\n");
    } else if (std::holds_alternative<Adder>(block)) {
      const int adder = n;
      std::vector<int> rounders;
      while (n + 1 < count && std::holds_alternative<Rounder>(nodes[n + 1].block) &&
             nodes[n + 1].inputs == std::vector<Tap>{{n, 0}}) {
        rounders.push_back(++n);
      }
      text += sum_text(trace, adder, rounders);
    }
  }
  return text + nan_rule_text(trace);
}

}  // namespace mmalab
