#include "vectors/explain/arithmetic_text.h"

#include "model/blocks/value.h"
#include "support/layout.h"
#include "vectors/explain/describe.h"
#include "vectors/values/real.h"

namespace mmalab {
namespace {

std::string sentence_if(bool applies, const std::string& sentence) {
  return applies ? " " + sentence : "";
}

// Such as "`multiply[0-7]`, `scale[0]` 8 times".
std::string taps_words(const Netlist& netlist, const std::vector<Tap>& taps) {
  std::vector<std::string> parts;
  for (std::size_t first = 0, end = 0; first < taps.size(); first = end) {
    const Tap tap = taps[first];
    const int step = first + 1 < taps.size() && taps[first + 1] == tap ? 0 : 1;
    end = first + 1;
    while (end < taps.size() && taps[end] == Tap{tap.node, taps[end - 1].lane + step}) ++end;
    const std::string one = concat("`", tap_name(netlist, tap), "`");
    parts.push_back(end == first + 1 ? one
                    : step == 0      ? concat(one, " ", end - first, " times")
                                     : concat("`", netlist.nodes[tap.node].name, "[", tap.lane, "-",
                                              taps[end - 1].lane, "]`"));
  }
  return join(parts);
}

std::string mode_words(Rounding mode) {
  return mode == Rounding::kUp     ? "toward plus infinity"
         : mode == Rounding::kDown ? "toward minus infinity"
                                   : rounding_words(mode);
}

std::string rule_of(const Netlist& /*netlist*/, const Node& /*node*/, const Decoder& block) {
  const Format& format = block.format;
  return concat("Read ", port_name(block.port), " as ", format.name, ".",
                sentence_if(format.padding_bits > 0,
                            concat("Ignore its low ", format.padding_bits, " bits.")),
                sentence_if(block.flush, "A subnormal becomes a zero of its sign."));
}

std::string rule_of(const Netlist& netlist, const Node& node, const Multiplier& block) {
  std::array<std::vector<Tap>, 2> factors;
  for (std::size_t i = 0; i < node.inputs.size(); ++i) factors[i % 2].push_back(node.inputs[i]);
  return concat(
      "Multiply ", taps_words(netlist, factors[0]), " by ", taps_words(netlist, factors[1]),
      node.lanes > 1 ? ", lane by lane" : "",
      block.is_truncated()
          ? concat(". Of the significands x and y, with ", block.x.frac_bits, " and ",
                   block.y.frac_bits, " fraction bits, leave out each partial product of bit i ",
                   "and bit j, counted from the lowest, where i < ", block.x_ignored_bits, ", j < ",
                   block.y_ignored_bits, " or i + j < ", block.dropped_columns, ".")
          : ", exactly.",
      block.normalise ? " The product's exponent is that of its leading bit."
                      : " The product's exponent is the sum of the factors'.",
      block.infinite_from ? concat(" From 2^", *block.infinite_from, " on it is infinite.") : "",
      block.zero_below ? concat(" Below 2^", *block.zero_below, " it is a zero of its sign.") : "");
}

std::string rule_of(const Netlist& netlist, const Node& node, const Aligner& block) {
  std::string text = block.fixed_point
                         ? "Let E be 0."
                         : concat("Let E be the largest exponent of the terms below",
                                  block.floor ? concat(", but at least ", *block.floor) : "", ".");
  const auto rule_key = [&](std::size_t i) {
    const AlignerLane& lane = block.lanes[i];
    return std::tuple(lane.kept_bits, lane.drop_beyond, lane.offset);
  };
  for (std::size_t first = 0, end = 0; first < block.lanes.size(); first = end) {
    std::vector<Tap> taps;
    for (end = first; end < block.lanes.size() && rule_key(end) == rule_key(first); ++end)
      taps.push_back(node.inputs[end]);
    const AlignerLane& lane = block.lanes[first];
    text += concat(
        " Round ", taps.size() > 1 ? "each of " : "", taps_words(netlist, taps), " ",
        mode_words(block.rounding), ", to a multiple of 2^(E - ", lane.kept_bits, ")",
        lane.offset != 0 ? concat("; in choosing E, add ", lane.offset, " to its exponent") : "",
        lane.drop_beyond
            ? concat("; it becomes zero if its exponent is below E - ", *lane.drop_beyond)
            : "",
        ".");
  }
  if (block.ones_complement) {
    text +=
        concat(" Then each finite term whose sign is not ",
               block.sign_lane ? "that of " + taps_words(netlist, {node.inputs[*block.sign_lane]})
                               : "plus",
               " gains one such multiple in magnitude, even a zero, if any term has an exponent.");
  }
  return text + " Each result has the exponent E, or none if no term has one.";
}

std::string rule_of(const Netlist& netlist, const Node& node, const Adder& block) {
  return concat("Add ", taps_words(netlist, node.inputs), block.from_zero ? " and +0" : "",
                block.wraps()
                    ? concat(", wrapping in a two's complement number of ", block.sum_bits(),
                             " bits whose lowest is worth 2^(E - ", block.input.frac_bits, ").")
                    : ", exactly.",
                " The sum keeps their exponent, even if it is zero. A zero sum is negative if ",
                block.cancels_negative ? "any" : "every", " term is.");
}

std::string overflow_words(const Rounder& block) {
  const auto outcome = [&](bool negative, bool was_infinite) -> std::string {
    const auto term = saturate<std::uint64_t>(block, negative, was_infinite);
    return term.is_finite()          ? "is clamped"
           : term.kind == Kind::kNan ? "gives NaN"
                                     : "gives an infinity";
  };
  const std::string up = outcome(false, false);
  const std::string down = outcome(true, false);
  return concat(up == down
                    ? "A larger one " + up
                    : concat("A larger one ", up, " if positive, and ", down, " if negative"),
                ". An infinite term ", outcome(false, true), ".");
}

std::string stochastic_rule(const Rounder& block) {
  const char* how = block.mode == Rounding::kStochasticA   ? "down"
                    : block.mode == Rounding::kStochasticB ? "to nearest, ties up"
                                                           : "to nearest even";
  return concat("Take the fraction of a last place that would be lost, and round it ", how, ", to ",
                count_text(block.random_bits, "bit"),
                ". The magnitude goes up if that and a random fraction of as many bits sum to 1 or "
                "more.");
}

std::string rule_of(const Netlist& netlist, const Node& node, const Rounder& block) {
  const Grid& grid = block.grid;
  const Real largest = Real::of(grid.max_significand, grid.max_exponent - grid.frac_bits);
  const std::string least = concat("2^", grid.min_exponent);
  const char* tested = block.tininess == Tininess::kBeforeRounding ? "A value" : "A result";
  return concat(
      "Round ", node.lanes > 1 ? "each of " : "", taps_words(netlist, node.inputs), " ",
      mode_words(block.mode), ", to a precision of ", count_text(grid.frac_bits + 1, "bit"),
      block.rounds_to_subnormals() ? concat(", with subnormals below ", least) : "", ".",
      sentence_if(is_stochastic(block.mode), stochastic_rule(block)),
      sentence_if(block.flush, concat(tested, " below ", least, " in size becomes zero.")),
      " The largest finite size is ", largest.hex_float(), ". ", overflow_words(block),
      block.signed_zero ? " A zero keeps its sign." : " Every zero is +0.");
}

std::string rule_of(const Netlist& netlist, const Node& node, const RunningSum& /*block*/) {
  return concat("In an instruction's first block this is ",
                node.inputs.empty() ? "+0" : taps_words(netlist, node.inputs),
                ". In each later one it is what ",
                taps_words(netlist, {netlist.carried.value_or(Tap{})}),
                " was in the block before.");
}

std::string encoding_rule(const Netlist& netlist) {
  const Encoder& block = netlist.encoder;
  const Format& format = block.format;
  std::string text =
      concat("Write ", taps_words(netlist, {netlist.result}), " as ", format.name, ".");
  if (format.is_integer())
    text += block.saturate ? " A value beyond its range is clamped."
                           : " A value beyond its range wraps.";
  auto watched = netlist.watched.begin();
  for (const NanRule& rule : block.nan_rules) {
    text += concat(&rule == block.nan_rules.data() ? " A NaN is " : " Otherwise it is ",
                   rule.passes_c ? "c's code with the bits of " : "", "0x",
                   to_hex(rule.code, format.bits()), rule.passes_c ? " set" : "",
                   " if there is a NaN", rule.as_sum ? ", or infinities of both signs," : "",
                   " in ", taps_words(netlist, {watched, watched + rule.terms}), ".");
    watched += rule.terms;
  }
  return concat(text, block.nan_rules.empty() ? " A NaN is 0x" : " Any other NaN is 0x",
                to_hex(block.nan, format.bits()), ".");
}

std::string numbered_rules(const Netlist& netlist) {
  std::string text;
  int number = 0;
  const auto add_rule = [&](const std::string& name, const std::string& rule) {
    const std::string lead = concat(++number, ". ");
    text += wrapped_text(lead, concat("`", name, "`: ", rule), lead.size());
  };
  for (const Node& node : netlist.nodes) {
    add_rule(
        node.lanes > 1 ? concat(node.name, "[0-", node.lanes - 1, "]") : node.name,
        std::visit([&](const auto& block) { return rule_of(netlist, node, block); }, node.block));
  }
  add_rule("d", encoding_rule(netlist));
  return text;
}

}  // namespace

std::string arithmetic_text(const Unit& unit) {
  const Netlist netlist = expand(unit);
  const auto paragraph = [](const std::string& words) { return wrapped_text("", words, 0) + "\n"; };
  std::string text = paragraph(concat(
      "The unit approximates `d = c + a[0] b[0] + ... + a[K-1] b[K-1]`",
      unit.scale ? concat(", where each run of ", unit.scale->lanes,
                          " products is also multiplied by its scales")
                 : "",
      ". It takes the products in ascending order, in blocks of ", unit.n_fma,
      unit.k ? concat(". An instruction has ", *unit.k, " products, and starts a new block") : "",
      ". A block that is not full is filled with +0 times +0. Each ",
      netlist.carried && unit.k ? "instruction's d is the next one's c. Within an instruction c "
                                  "stays the same, and only the last block's d counts."
      : netlist.carried         ? "block has the same c, and only the last block's d counts."
                                : "block's d is the next one's c."));
  text += paragraph(
      "Each value below is a *term*, with a sign, a magnitude and an exponent. The exponent of a "
      "value that is read or rounded is that of its leading bit, but at least the least normal "
      "one; "
      "for a fixed-point value it is 0, and a zero has none. A product has none if a factor has "
      "none. A NaN passes through every step. Zero times infinity is NaN, and so is a sum of "
      "infinities of both signs; any other product or sum with an infinity is infinite.");
  text += "One block is:\n\n" + numbered_rules(netlist);
  if (unit.c && *unit.c != unit.acc)
    text += "\nOnce a d has become c, a block is:\n\n" + numbered_rules(expand(chained(unit)));
  return text;
}

}  // namespace mmalab
