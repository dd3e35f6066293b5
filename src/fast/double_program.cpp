#include "fast/double_program.h"

#include "fast/overflow_rule.h"

namespace mmalab {
namespace {

double two_to(int exponent) {
  return std::ldexp(1.0, exponent);
}

// Whether the window is as wide as its inputs' whole range.
bool loses_nothing(const Aligner& aligner) {
  const int top = aligner.output_type().max_exponent;
  return !aligner.ones_complement &&
         std::ranges::all_of(aligner.lanes, [&](const AlignerLane& lane) {
           return !lane.drop_beyond &&
                  top - lane.kept_bits <= lane.input.min_exponent - lane.input.frac_bits;
         });
}

class DoubleCompiler {
 public:
  DoubleCompiler(const Netlist& netlist, const OperandRules& operands, bool bounded)
      : netlist_(netlist),
        operands_(operands),
        bounded_(bounded),
        sources_(netlist.nodes.size()),
        needs_weight_(netlist.nodes.size()),
        needs_zero_sign_(netlist.nodes.size()) {}

  std::optional<DoubleProgram> compile() && {
    mark_needs();
    for (node_ = 0; node_ < netlist_.nodes.size() && is_possible_; ++node_) {
      std::visit([&](const auto& block) { add(block); }, node().block);
    }
    if (is_possible_) finish();
    if (!is_possible_) return std::nullopt;
    return std::move(program_);
  }

 private:
  const Node& node() const { return netlist_.nodes[node_]; }
  bool holds_operand() const { return std::ranges::count(operands_.nodes, node_) > 0; }
  // The strips hold a, b and the scales only as factors of each other.
  Source source(Tap tap) {
    require(!sources_[tap.node].empty());
    return is_possible_ ? sources_[tap.node][tap.lane] : Source{};
  }
  void require(bool holds) { is_possible_ = is_possible_ && holds; }
  void output(int wire) { sources_[node_].push_back({Source::From::kWire, wire}); }

  template <typename Step>
  int emit(Step step) {
    step.result = program_.wires++;
    program_.steps.emplace_back(step);
    return step.result;
  }

  // For a wire whose exponent follows from its value.
  void output_normal(int wire) {
    if (needs_weight_[node_]) program_.steps.emplace_back(WeighStep{wire, weights_of(node().type)});
    output(wire);
  }

  // Which wires' weights, and which wires' signs of zero, can change d.
  void mark_needs() {
    const Format& format = netlist_.encoder.format;
    needs_zero_sign_[netlist_.result.node] = !format.is_integer() && format.has_negative_zero();
    for (std::size_t n = netlist_.nodes.size(); n-- > 0;) {
      const Node& at = netlist_.nodes[n];
      const auto* aligner = std::get_if<Aligner>(&at.block);
      const auto* adder = std::get_if<Adder>(&at.block);
      const auto* rounder = std::get_if<Rounder>(&at.block);
      const bool weight = (rounder == nullptr && needs_weight_[n]) ||
                          (aligner != nullptr && !loses_nothing(*aligner)) ||
                          (adder != nullptr && adder->wraps());
      const bool sign = (needs_zero_sign_[n] && (rounder == nullptr || rounder->signed_zero)) ||
                        (aligner != nullptr && aligner->ones_complement);
      program_.has_signed_zeros |= sign && rounder != nullptr;
      for (const Tap input : at.inputs) {
        if (weight) needs_weight_[input.node] = true;
        if (sign) needs_zero_sign_[input.node] = true;
      }
    }
  }

  void add(const Decoder& decoder) {
    has_special_values_ |= !decoder.format.is_integer();
    if (decoder.port == Port::kC) {
      const bool flushes = decoder.flush && !decoder.format.is_integer();
      const RecodeStep flush{
          .flush_below = two_to(node().type.min_exponent), .zero = -0.0, .nan = NAN};
      return output_normal(flushes ? emit(flush) : 0);
    }
    // The strip of an operand without scales has ones in their place.
    const bool is_scale = decoder.port == Port::kScaleA || decoder.port == Port::kScaleB;
    if (!is_scale || std::min(operands_.node(Port::kScaleA), operands_.node(Port::kScaleB)) >= 0)
      return;
    for (int lane = 0; lane < node().lanes; ++lane) {
      sources_[node_].push_back({Source::From::kScaleProduct, lane});
    }
  }

  void set_factors(MultiplyStep& step, Tap x, Tap y) {
    using enum Source::From;
    if (const auto lane = operands_.lane_of_pair(x, y, Port::kA, Port::kB)) {
      step.x = {kProduct, *lane};
    } else if (const auto run = operands_.lane_of_pair(x, y, Port::kScaleA, Port::kScaleB)) {
      step.x = {kScaleProduct, *run};
    } else if (operands_.folds_scales && is_plain_product(x) != is_plain_product(y)) {
      step.x = source(is_plain_product(x) ? x : y);
    } else {
      step.x = source(x);
      step.y = source(y);
    }
  }

  bool is_plain_product(Tap tap) const {
    const Node& from = netlist_.nodes[tap.node];
    return std::holds_alternative<Multiplier>(from.block) &&
           operands_.lane_of_pair(from.inputs[2 * tap.lane], from.inputs[2 * tap.lane + 1],
                                  Port::kA, Port::kB);
  }

  void add(const Multiplier& multiplier) {
    const WireType raw = Multiplier{multiplier.x, multiplier.y}.output_type();
    require(!multiplier.is_truncated());
    MultiplyStep rules{.normalise = multiplier.normalise};
    if (multiplier.infinite_from && raw.max_exponent + raw.int_bits > *multiplier.infinite_from) {
      rules.infinite_from = two_to(*multiplier.infinite_from);
      require(rules.infinite_from > 0);
      has_special_values_ = true;
    }
    if (multiplier.zero_below && raw.min_exponent - raw.frac_bits < *multiplier.zero_below) {
      rules.zero_below = two_to(*multiplier.zero_below);
    }
    if (rules.normalise) require(is_safe_exponent(node().type.min_exponent));

    for (int lane = 0; lane < node().lanes; ++lane) {
      MultiplyStep step = rules;
      set_factors(step, node().inputs[2 * lane], node().inputs[2 * lane + 1]);
      if (bounded_ && !step.y && step.x.from == Source::From::kProduct && step.infinite_from != 0) {
        program_.product_limit =
            std::min(program_.product_limit, step.infinite_from / two_to(raw.int_bits));
        step.infinite_from = 0;
      }
      if (step.y || step.normalise || step.infinite_from != 0 || step.zero_below != 0) {
        output(emit(step));
      } else {
        sources_[node_].push_back(step.x);
      }
    }
  }

  // Its adder does the work.
  void add(const Aligner& /*aligner*/) {}
  void add(const RunningSum& /*sum*/) { is_possible_ = false; }

  void add(const Adder& adder) {
    const Node& aligned = netlist_.nodes[node().inputs.front().node];
    const auto& aligner = std::get<Aligner>(aligned.block);
    // A step finds E among the terms that it adds, so these must be all, once each.
    std::vector<int> lanes_read(aligned.lanes);
    for (const Tap tap : node().inputs) ++lanes_read[tap.lane];
    require(std::ranges::count(lanes_read, 1) == aligned.lanes);
    // Zeros have the signs of a processor that rounds to nearest.
    require(!needs_zero_sign_[node_] ||
            !(adder.cancels_negative || adder.wraps() || aligner.ones_complement));

    SumStep step{.weighs_result = needs_weight_[node_],
                 .fixed_point = aligner.fixed_point,
                 .start = adder.from_zero ? 0.0 : -0.0,
                 .ones_complement = aligner.ones_complement};
    if (aligner.ones_complement && aligner.sign_lane) {
      step.sign_wire = wire_of(source(aligned.inputs[*aligner.sign_lane]));
    }
    const WireType& type = aligned.type;
    const int window = aligner.frac_bits;
    if (!loses_nothing(aligner) || adder.wraps()) {
      step.rounding = aligner.rounding;
      require(aligner.rounding != Rounding::kUp && aligner.rounding != Rounding::kNearestAway);
      step.window = two_to(window);
      step.modulus = adder.wraps() ? two_to(adder.sum_bits()) : 0;
      require(is_safe_exponent(adder.sum_bits()) && is_safe_exponent(window - type.min_exponent) &&
              is_safe_exponent(window - type.max_exponent) && !aligner.fixed_point);
    }
    if (step.rounding || step.weighs_result) {
      require(is_safe_exponent(type.min_exponent) && is_safe_exponent(type.max_exponent));
      step.floor = two_to(type.min_exponent);
    }
    for (std::size_t i = 0; i < aligner.lanes.size(); ++i) {
      const AlignerLane& lane = aligner.lanes[i];
      const Source input = source(aligned.inputs[i]);
      const double offset = two_to(lane.offset);
      require(is_safe_exponent(lane.offset) &&
              (!aligner.ones_complement || lane.kept_bits == window));
      if (input.from == Source::From::kProduct && lane.kept_bits == window && !lane.drop_beyond &&
          (step.products.empty() || offset == step.product_offset)) {
        step.product_offset = offset;
        step.products.push_back(input.index);
        continue;
      }
      const bool can_drop =
          lane.drop_beyond && *lane.drop_beyond < type.max_exponent - lane.input.min_exponent;
      require(!can_drop || is_safe_exponent(*lane.drop_beyond));
      step.addends.push_back({wire_of(input), two_to(lane.kept_bits - window),
                              two_to(window - lane.kept_bits),
                              can_drop ? two_to(-*lane.drop_beyond) : 0, offset});
    }
    output(emit(step));
  }

  void add(const Rounder& rounder) {
    has_special_values_ = true;
    if (holds_operand()) return;
    const Grid& grid = rounder.grid;
    RoundStep step{.mode = rounder.mode,
                   .least_normal = two_to(grid.min_exponent),
                   .precision = two_to(grid.frac_bits),
                   .top_power = two_to(grid.max_exponent - 1),
                   .largest = std::ldexp(static_cast<double>(grid.max_significand),
                                         grid.max_exponent - grid.frac_bits),
                   .zero = rounder.signed_zero ? -0.0 : 0.0,
                   .flush = rounder.flush,
                   .random_range = two_to(rounder.random_bits)};
    // A value below half the least normal one is flushed wherever it is cut.
    step.least_power = step.least_normal / (rounder.rounds_to_subnormals() ? 1 : 2);
    const bool flushes_first = rounder.flush && rounder.tininess == Tininess::kBeforeRounding;
    bool keeps_infinities = true;
    for (const bool negative : {false, true}) {
      step.overflowed[negative] = value_beyond(rounder, step.largest, negative, false);
      step.infinite[negative] = value_beyond(rounder, step.largest, negative, true);
      keeps_infinities = keeps_infinities && std::isinf(step.infinite[negative]);
    }
    // A double is on fp64's grid already.
    const bool is_idle = grid == grid_of(format_named("fp64")) && keeps_infinities;
    require(is_idle || (grid.frac_bits >= 2 && grid.frac_bits <= 52 && grid.max_significand != 0 &&
                        is_safe_exponent(grid.min_exponent - grid.frac_bits) &&
                        is_safe_exponent(grid.max_exponent)));
    for (int lane = 0; lane < node().lanes; ++lane) {
      step.input = wire_of(source(node().inputs[lane]));
      if (flushes_first) step.input = emit(RecodeStep{step.input, 0, step.least_normal, -0.0, NAN});
      step.random_input = rounder.first_random + lane;
      const RecodeStep idle{step.input, 0, step.flush ? step.least_normal : 0, step.zero, NAN};
      output_normal(is_idle ? emit(idle) : emit(step));
    }
  }

  static double value_beyond(const Rounder& rounder, double largest, bool negative, bool infinite) {
    const Beyond beyond = beyond_grid(rounder, negative, infinite);
    if (beyond == Beyond::kNan) return NAN;
    return (beyond == Beyond::kInfinity ? INFINITY : largest) * (negative ? -1 : 1);
  }

  int wire_of(Source input) {
    return input.from == Source::From::kWire ? input.index : emit(MultiplyStep{input});
  }

  // The encoder, and the next block's decoder.
  void finish() {
    const Encoder& encoder = netlist_.encoder;
    const Format& format = encoder.format;
    const int result = wire_of(source(netlist_.result));
    if (format.is_integer()) {
      require(!has_special_values_);
      emit(LimitStep{result, 0, two_to(format.integer_bits - format.frac_bits - 1),
                     encoder.saturate, two_to(-format.frac_bits)});
    } else if (!format.has_nan() || !format.has_negative_zero()) {
      std::array<Code, 8> codes{encoder.nan};
      std::array<double, 8> values{};
      double_codec()->decode(format, false, codes.data(), 1, values.data());
      emit(RecodeStep{result, 0, 0, format.has_negative_zero() ? -0.0 : 0.0, values[0]});
    } else if (result == 0 || result != program_.wires - 1 || needs_weight_[netlist_.result.node]) {
      emit(RecodeStep{result, 0, 0, -0.0, NAN});  // a copy, so that the last step gives d
    }
    std::visit(
        [](auto& step) {
          if constexpr (requires { step.result; }) step.result = 0;
        },
        program_.steps.back());
  }

  const Netlist& netlist_;
  const OperandRules& operands_;
  bool bounded_;
  std::size_t node_ = 0;
  std::vector<std::vector<Source>> sources_;  // by node and lane
  std::vector<bool> needs_weight_;
  std::vector<bool> needs_zero_sign_;
  bool has_special_values_ = false;
  bool is_possible_ = true;
  DoubleProgram program_;
};

}  // namespace

std::optional<DoubleProgram> compile_doubles(const Netlist& netlist, const OperandRules& operands,
                                             bool bounded) {
  return DoubleCompiler(netlist, operands, bounded).compile();
}

}  // namespace mmalab
