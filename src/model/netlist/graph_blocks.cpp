#include "model/netlist/graph_blocks.h"

#include <algorithm>

#include "model/netlist/lane_list.h"

namespace mmalab {
namespace {

// Each of `taps` serves a run of consecutive lanes, as a block scale does.
Taps spread_over(const Taps& taps, std::size_t lanes) {
  Taps spread;
  for (std::size_t lane = 0; lane < lanes; ++lane)
    spread.push_back(taps[lane * taps.size() / lanes]);
  return spread;
}

// Whether the wire can hold 0 together with an exponent, as a sum that cancelled does.
bool can_cancel(const Netlist& netlist, Tap tap, int depth = 0) {
  constexpr int kDeepestLook = 4;
  const Node& node = netlist.nodes[tap.node];
  if (std::holds_alternative<Decoder>(node.block) || std::holds_alternative<Rounder>(node.block)) {
    return false;
  }
  const auto* multiplier = std::get_if<Multiplier>(&node.block);
  if (multiplier == nullptr || depth == kDeepestLook) return true;
  const std::size_t x = 2 * static_cast<std::size_t>(tap.lane);
  return !multiplier->normalise &&
         (multiplier->is_truncated() || can_cancel(netlist, node.inputs[x], depth + 1) ||
          can_cancel(netlist, node.inputs[x + 1], depth + 1));
}

}  // namespace

Taps taps_of(const GraphInputs& inputs) {
  Taps taps;
  for (const GraphInput& input : inputs) {
    if (input.tap) taps.push_back(*input.tap);
  }
  return taps;
}

std::string BlockExpansion::word(std::string_view parameter, const std::string& otherwise) const {
  const std::string* value = block_.find(parameter);
  return value != nullptr ? *value : otherwise;
}

bool BlockExpansion::truth(std::string_view parameter, bool otherwise) const {
  return word(parameter, otherwise ? "true" : "false") == "true";
}

std::optional<int> BlockExpansion::number(std::string_view parameter, std::size_t item) const {
  const std::string* value = block_.find(parameter);
  if (value == nullptr) return std::nullopt;
  const auto values = split(*value, ',');
  if (values.size() > 1) {
    const std::size_t items = split_outside_brackets(word("sum", word("align", "")), ',').size();
    if (values.size() != items) {
      throw Error(parameter, " has ", values.size(),
                  " values; give one for all, or one for each of ", "the ", items,
                  " inputs listed");
    }
    if (word("order", "together") != "together") {
      throw Error(parameter, " takes only one value in a chain or a tree");
    }
  }
  const auto parsed = parse_integer(values[values.size() > 1 ? item : 0]);
  return parsed ? std::optional(static_cast<int>(*parsed)) : std::nullopt;
}

void BlockExpansion::require_one_type(const Taps& inputs) const {
  const std::vector<Node>& nodes = builder_.netlist().nodes;
  for (const Tap input : inputs) {
    if (builder_.type_of(input) == builder_.type_of(inputs.front())) continue;
    throw Error("all lanes of one array have the same widths, and ",
                nodes[inputs.front().node].name, " and ", nodes[input.node].name,
                " differ; give each a block, or use `repeat`");
  }
}

Taps BlockExpansion::decode(Port port, const Format& format, int lanes) {
  const bool is_scale = port == Port::kScaleA || port == Port::kScaleB;
  return builder_.decode({port, format, truth("flush", unit_.flush_inputs && !is_scale)}, lanes);
}

Taps BlockExpansion::multiply(const std::string& name, Taps x, Taps y) {
  const std::size_t lanes = std::max(x.size(), y.size());
  if (lanes % x.size() != 0 || lanes % y.size() != 0) {
    throw Error("the factors have ", x.size(), " and ", y.size(),
                " lanes; one number must divide the other");
  }
  require_one_type(x);
  require_one_type(y);
  const auto ignored = [&](const char* parameter, Tap factor) {
    const int width = builder_.type_of(factor).width();
    return width - std::min(number(parameter).value_or(width), width);
  };
  const Multiplier block{.normalise = truth("normalise"),
                         .infinite_from = number("infinite_from"),
                         .zero_below = number("zero_below"),
                         .x_ignored_bits = ignored("x_bits", x.front()),
                         .y_ignored_bits = ignored("y_bits", y.front()),
                         .dropped_columns = number("dropped_columns").value_or(0)};
  const int columns = builder_.type_of(x.front()).width() + builder_.type_of(y.front()).width() - 1;
  if (block.dropped_columns >= columns) {
    throw Error("dropped_columns leaves nothing of the array's ", columns, " columns");
  }
  x = spread_over(x, lanes);
  y = spread_over(y, lanes);
  return builder_.multiply(name, block, x, y);
}

Aligner BlockExpansion::aligner_for(const GraphInputs& inputs, std::optional<Tap> reference) const {
  const Taps taps = taps_of(inputs);
  Aligner block{.rounding = value_in(kRoundingNames, word("align_rounding", "rz")),
                .floor = number("exponent_floor"),
                .fixed_point = truth("fixed_point"),
                .ones_complement = word("complement", "none") != "none"};
  std::optional<int> top = block.floor;
  for (const GraphInput& input : inputs) {
    if (!input.tap) continue;
    const AlignerLane lane{.kept_bits = number("fraction_bits", input.item).value_or(-1),
                           .drop_beyond = number("drop_beyond", input.item),
                           .offset = number("offset", input.item).value_or(0)};
    if (block.fixed_point && (block.floor || lane.offset != 0)) {
      throw Error("in fixed point the exponent is 0, so there is no offset and no exponent_floor");
    }
    if (input.tap == reference) block.sign_lane = static_cast<int>(block.lanes.size());
    const int highest = builder_.type_of(*input.tap).max_exponent + lane.offset;
    top = std::max(top.value_or(highest), highest);
    block.lanes.push_back(lane);
  }
  const int exact =
      block.fixed_point ? builder_.exact_fixed_window(taps) : builder_.exact_window(taps, top);
  for (AlignerLane& lane : block.lanes) {
    if (lane.kept_bits < 0) lane.kept_bits = exact;
  }
  if (reference && !block.sign_lane) throw Error("complement must name one of the block's inputs");
  if (block.ones_complement && block.rounding != Rounding::kTowardZero) {
    throw Error("a one's complement cuts its terms, so align_rounding must be rz");
  }
  const bool is_exact = word("fraction_bits", "exact") == "exact";
  if (is_exact && (block.ones_complement || block.rounding != Rounding::kTowardZero)) {
    throw Error(block.ones_complement ? "complement" : "align_rounding", " needs fraction_bits");
  }
  return block;
}

Taps BlockExpansion::align(const std::string& name, const GraphInputs& inputs,
                           std::optional<Tap> reference) {
  return builder_.align(name, aligner_for(inputs, reference), taps_of(inputs));
}

Tap BlockExpansion::add(const std::string& name, const GraphInputs& inputs) {
  const Taps taps = taps_of(inputs);
  for (const Tap tap : taps) {
    const Node& source = builder_.netlist().nodes[tap.node];
    if (tap.node == taps.front().node && std::holds_alternative<Aligner>(source.block)) continue;
    throw Error("the terms are not aligned: an adder reads lanes of one `align` block, and this ",
                "one reads ", source.name, "; `sum` aligns and adds");
  }
  const bool rounds_down = word("rounding", name_in(kRoundingNames, unit_.rounding)) == "rd";
  Adder block{.carry_bits = number("carry_bits"),
              .cancels_negative = truth("cancels_negative", rounds_down),
              .from_zero = taps.size() < inputs.size()};
  if (const auto integer_bits = number("integer_bits")) {
    if (block.carry_bits) throw Error("give carry_bits or integer_bits, not both");
    block.carry_bits = *integer_bits - 1 - builder_.type_of(taps.front()).int_bits;
  }
  return builder_.add(name, block, taps);
}

Rounder BlockExpansion::rounder() const {
  const std::string name = word("to", "acc");
  const Format format = name == "acc" ? unit_.acc : format_named(name, unit_.graph.formats);
  if (format.is_integer()) {
    throw Error("a rounder gives floating-point values, and ", format.name,
                " is not such a format; ",
                "a sum with fixed_point = true and fraction_bits rounds to fixed point");
  }
  if (!format.is_signed)
    throw Error("a rounder needs a signed format, and ", format.name, " is not");
  const int keep = number("keep").value_or(format.frac_bits);
  if (keep > format.frac_bits && !truth("unbounded")) {
    throw Error("keep is beyond the ", format.frac_bits, " fraction bits of ", format.name);
  }
  const auto choice = [&](const char* parameter, const auto& names, auto otherwise) {
    return value_in(names, word(parameter, name_in(names, otherwise)));
  };
  Rounder block{.grid = grid_of(format, keep),
                .mode = choice("rounding", kRoundingNames, unit_.rounding),
                .overflow = choice("overflow", kOverflowNames, unit_.overflow),
                .flush = truth("flush", unit_.flush_outputs),
                .signed_zero = truth("signed_zero", unit_.signed_zero),
                .tininess = choice("tininess", kTininessNames, unit_.tininess)};
  if (block_.find("tininess") != nullptr && block_.find("flush") == nullptr && !block.flush &&
      block.tininess != Tininess::kOnGrid) {
    throw Error("tininess has no effect without flush = true");
  }
  if (is_stochastic(block.mode)) block.random_bits = unit_.random_bits;
  // The largest exponent follows from the input.
  if (truth("unbounded")) block.grid = unbounded_grid({}, keep, format.min_exponent());
  return block;
}

Taps BlockExpansion::round(const std::string& name, const Taps& inputs) {
  require_one_type(inputs);
  Rounder block = rounder();
  if (truth("unbounded")) {
    block.grid = unbounded_grid(builder_.type_of(inputs.front()), block.grid.frac_bits,
                                block.grid.min_exponent);
  }
  return builder_.round(name, block, inputs);
}

Tap BlockExpansion::one_sum(const std::string& name, const GraphInputs& inputs,
                            std::optional<Tap> reference) {
  const Taps taps = taps_of(inputs);
  const bool rounds = block_.find("to") != nullptr;
  Aligner aligner = aligner_for(inputs, reference);
  const auto is_plain = [&](const AlignerLane& lane) {
    return lane.offset == 0 && !lane.drop_beyond;
  };
  const auto cancels = [&](Tap tap) { return can_cancel(builder_.netlist(), tap); };
  const bool is_exact = word("fraction_bits", "exact") == "exact" && !aligner.floor &&
                        !aligner.fixed_point && !number("carry_bits") && !number("integer_bits") &&
                        std::ranges::all_of(aligner.lanes, is_plain);
  // A lone term is never shifted.
  if (is_exact && taps.size() == 1)
    aligner.lanes[0].kept_bits = builder_.type_of(taps[0]).frac_bits;
  // Two terms that are rounded at once need only a sticky bit to give their exact sum's result.
  if (is_exact && rounds && taps.size() == 2 && std::ranges::none_of(taps, cancels)) {
    const int window = builder_.two_term_window(taps[0], taps[1], rounder());
    if (window < aligner.lanes.front().kept_bits) {
      aligner.lanes.assign(2, {.kept_bits = window});
      aligner.rounding = Rounding::kToOdd;
    }
  }
  GraphInputs aligned(inputs.size() - taps.size());
  for (const Tap tap : builder_.align("align_" + name, aligner, taps)) aligned.push_back({tap});
  const Tap total = add("add_" + name, aligned);
  return rounds ? round("round_" + name, {total}).front() : total;
}

Tap BlockExpansion::sum(const std::string& name, GraphInputs inputs, std::optional<Tap> reference) {
  const std::string order = word("order", "together");
  if (order == "together" || inputs.size() <= 2) return one_sum(name, inputs, reference);
  if (reference) throw Error("in a chain or a tree, complement can only be \"plus\"");
  if (order == "chain") {
    GraphInput total = inputs.front();
    for (std::size_t i = 1; i < inputs.size(); ++i) {
      total = {one_sum(concat(name, "_s", i - 1), {total, inputs[i]}, {})};
    }
    return total.tap.value_or(Tap{});
  }
  for (int depth = 0; inputs.size() > 1; ++depth) {
    const std::size_t pairs = inputs.size() / 2;
    const bool by_halves = order == "halves";
    GraphInputs next;
    for (std::size_t j = 0; j < pairs; ++j) {
      const std::size_t left = by_halves ? j : 2 * j;
      const std::size_t right = by_halves ? j + inputs.size() - pairs : left + 1;
      next.push_back(
          {one_sum(concat(name, "_l", depth, "_", j), {inputs[left], inputs[right]}, {})});
    }
    if (inputs.size() % 2 != 0) next.push_back(by_halves ? inputs[pairs] : inputs.back());
    inputs = next;
  }
  return inputs.front().tap.value_or(Tap{});
}

NanRule BlockExpansion::nan_rule(const Taps& watched) const {
  const Format& acc = unit_.acc;
  NanRule rule{static_cast<int>(watched.size()), truth("opposite_infinities")};
  const std::string code = word("code", "");
  if (code == "payload") {
    const auto* decoder =
        std::get_if<Decoder>(&builder_.netlist().nodes[watched.front().node].block);
    if (watched.size() != 1 || decoder == nullptr || decoder->port != Port::kC) {
      throw Error("only c has a payload to pass on, so the rule must watch c alone");
    }
    if (unit_.c_format() != acc) throw Error("c can pass its payload on only if it has d's format");
    rule.passes_c = true;
    if (acc.nan_codes == NanCodes::kIeee) rule.code = acc.default_nan();
    return rule;
  }
  const auto bits = parse_hex(code);
  if (!bits) throw Error("the rule needs a code: a NaN in hex, or \"payload\"");
  rule.code = *bits;
  if (low_bits(*bits, acc.bits()) != *bits ||
      (acc.has_nan() && mmalab::decode(acc, *bits).kind != Kind::kNan)) {
    throw Error("code = ", code, " is not a NaN of ", acc.name);
  }
  return rule;
}

}  // namespace mmalab
