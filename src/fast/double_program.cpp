#include "fast/double_program.h"

#include "fast/overflow_rule.h"

namespace mmalab {
namespace {

// Powers of two are divided by subtracting their bits, which needs exponents within this.
constexpr int kSafeExponent = 1000;

double two_to(int exponent) {
  return std::ldexp(1.0, exponent);
}

bool is_safe(int exponent) {
  return std::abs(exponent) <= kSafeExponent;
}

WeightRange weights_of(const WireType& type) {
  return {two_to(type.min_exponent), two_to(type.max_exponent)};
}

// Whether the window is as wide as its inputs' whole range.
bool loses_nothing(const Aligner& aligner) {
  const int top = aligner.output_type().max_exponent;
  return std::ranges::all_of(aligner.lanes, [&](const AlignerLane& lane) {
    return !lane.drop_beyond &&
           top - lane.kept_bits <= lane.input.min_exponent - lane.input.frac_bits;
  });
}

class DoubleCompiler {
 public:
  DoubleCompiler(const Unit& unit, const Netlist& netlist, bool bounded)
      : unit_(unit),
        netlist_(netlist),
        bounded_(bounded),
        sources_(netlist.nodes.size()),
        needs_weight_(netlist.nodes.size()) {}

  std::optional<DoubleProgram> compile() && {
    mark_needed_weights();
    for (node_ = 0; node_ < netlist_.nodes.size() && is_possible_; ++node_) {
      std::visit([&](const auto& block) { add(block); }, node().block);
    }
    if (!is_possible_) return std::nullopt;
    finish();
    return std::move(program_);
  }

 private:
  const Node& node() const { return netlist_.nodes[node_]; }
  Source source(Tap tap) const { return sources_[tap.node][tap.lane]; }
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

  // The port whose decoder a tap comes from, perhaps through the exact conversion of `split`.
  std::optional<Port> port_of(Tap tap) const {
    const Node& from = netlist_.nodes[tap.node];
    if (std::holds_alternative<Rounder>(from.block)) return port_of(from.inputs[tap.lane]);
    const auto* decoder = std::get_if<Decoder>(&from.block);
    return decoder != nullptr ? std::optional(decoder->port) : std::nullopt;
  }

  void mark_needed_weights() {
    for (std::size_t n = netlist_.nodes.size(); n-- > 0;) {
      const Node& at = netlist_.nodes[n];
      if (std::holds_alternative<Rounder>(at.block)) continue;
      const auto* aligner = std::get_if<Aligner>(&at.block);
      const auto* adder = std::get_if<Adder>(&at.block);
      const bool needs = needs_weight_[n] || (aligner != nullptr && !loses_nothing(*aligner)) ||
                         (adder != nullptr && adder->wraps());
      for (const Tap input : at.inputs)
        needs_weight_[input.node] = needs_weight_[input.node] || needs;
    }
  }

  void add(const Decoder& decoder) {
    if (decoder.port != Port::kC) return;
    const bool flushes = decoder.flush && !decoder.format.is_integer();
    const RecodeStep flush{
        .flush_below = two_to(node().type.min_exponent), .zero = -0.0, .nan = NAN};
    output_normal(flushes ? emit(flush) : 0);
  }

  void add(const Multiplier& multiplier) {
    const WireType raw = Multiplier{multiplier.x, multiplier.y}.output_type();
    MultiplyStep rules{.normalise = multiplier.normalise};
    if (multiplier.infinite_from && raw.max_exponent + raw.int_bits > *multiplier.infinite_from) {
      rules.infinite_from = two_to(*multiplier.infinite_from);
      require(rules.infinite_from > 0);
    }
    if (multiplier.zero_below && raw.min_exponent - raw.frac_bits < *multiplier.zero_below) {
      rules.zero_below = two_to(*multiplier.zero_below);
    }
    if (rules.normalise) require(is_safe(node().type.min_exponent));

    for (int lane = 0; lane < node().lanes; ++lane) {
      MultiplyStep step = rules;
      const Tap x = node().inputs[2 * lane];
      if (const auto port = port_of(x)) {
        step.x = {port == Port::kA ? Source::From::kProduct : Source::From::kScaleProduct, x.lane};
      } else {
        step.x = source(x);
        // A product of the operands has its scales folded in already.
        if (step.x.from != Source::From::kProduct) step.y = source(node().inputs[2 * lane + 1]);
      }
      if (bounded_ && !step.y && step.infinite_from != 0) {
        program_.product_limit = step.infinite_from / two_to(raw.int_bits);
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
    // Zeros have the signs of a processor that rounds to nearest.
    require(!unit_.signed_zero || !(adder.cancels_negative || adder.wraps()));

    SumStep step{.weighs_result = needs_weight_[node_], .fixed_point = aligner.fixed_point};
    const WireType& type = aligned.type;
    const int window = aligner.frac_bits;
    if (!loses_nothing(aligner) || adder.wraps()) {
      step.rounding = aligner.rounding;
      step.window = two_to(window);
      step.modulus = adder.wraps() ? two_to(adder.sum_bits()) : 0;
      require(is_safe(adder.sum_bits()) && is_safe(window - type.min_exponent) &&
              is_safe(window - type.max_exponent) && !aligner.fixed_point);
    }
    if (step.rounding || step.weighs_result) {
      require(is_safe(type.min_exponent) && is_safe(type.max_exponent));
      step.floor = two_to(type.min_exponent);
    }
    for (std::size_t i = 0; i < aligner.lanes.size(); ++i) {
      const AlignerLane& lane = aligner.lanes[i];
      const Source input = source(aligned.inputs[i]);
      if (input.from == Source::From::kProduct && lane.kept_bits == window && !lane.drop_beyond) {
        step.products.push_back(input.index);
        continue;
      }
      const bool can_drop =
          lane.drop_beyond && *lane.drop_beyond < type.max_exponent - lane.input.min_exponent;
      require(!can_drop || is_safe(*lane.drop_beyond));
      step.addends.push_back({wire_of(input), two_to(lane.kept_bits - window),
                              two_to(window - lane.kept_bits),
                              can_drop ? two_to(-*lane.drop_beyond) : 0});
    }
    output(emit(step));
  }

  void add(const Rounder& rounder) {
    if (port_of(node().inputs.front())) return;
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
    bool keeps_infinities = true;
    for (const bool negative : {false, true}) {
      step.overflowed[negative] = value_beyond(rounder, step.largest, negative, false);
      step.infinite[negative] = value_beyond(rounder, step.largest, negative, true);
      keeps_infinities = keeps_infinities && std::isinf(step.infinite[negative]);
    }
    // A double is on fp64's grid already.
    const bool is_idle = grid == grid_of(format_named("fp64")) && keeps_infinities;
    require(is_idle || (grid.frac_bits >= 2 && grid.frac_bits <= 52 && grid.max_significand != 0 &&
                        is_safe(grid.min_exponent - grid.frac_bits) && is_safe(grid.max_exponent)));
    for (int lane = 0; lane < node().lanes; ++lane) {
      step.input = wire_of(source(node().inputs[lane]));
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
    const int result = source(netlist_.result).index;
    if (format.is_integer()) {
      emit(LimitStep{result, 0, two_to(format.integer_bits - 1), encoder.saturate});
    } else if (!format.has_nan() || !format.has_negative_zero()) {
      std::array<Code, 8> codes{encoder.nan};
      std::array<double, 8> values{};
      double_codec()->decode(format, false, codes.data(), 1, values.data());
      emit(RecodeStep{result, 0, 0, format.has_negative_zero() ? -0.0 : 0.0, values[0]});
    }
    std::visit(
        [](auto& step) {
          if constexpr (requires { step.result; }) step.result = 0;
        },
        program_.steps.back());
  }

  const Unit& unit_;
  const Netlist& netlist_;
  bool bounded_;
  std::size_t node_ = 0;
  std::vector<std::vector<Source>> sources_;  // by node and lane
  std::vector<bool> needs_weight_;
  bool is_possible_ = true;
  DoubleProgram program_;
};

// Whether doubles hold every product of a value and a scale.
bool folds_exactly(const WireType& value, const WireType& scale) {
  const WireType product = Multiplier{value, scale}.output_type();
  return product.width() <= 53 && is_safe(product.min_exponent - product.frac_bits) &&
         is_safe(product.max_exponent + product.int_bits);
}

}  // namespace

std::optional<OperandRules> operand_rules(const Unit& unit) {
  const bool converts = unit.wiring == Wiring::kSplit;
  const Format& a = converts ? unit.via : unit.a;
  const Format& b = converts ? unit.via : unit.b;
  for (const Format* format : {&unit.a, &unit.b, &a, &unit.acc, &unit.c_format()}) {
    if (!fits_double(*format)) return std::nullopt;
  }
  OperandRules rules{weights_of(decoded_type(a)), weights_of(decoded_type(b))};
  if (!unit.scale) return rules;

  if (!fits_double(unit.scale->format)) return std::nullopt;
  const WireType scale = decoded_type(unit.scale->format);
  rules.scale = weights_of(scale);
  rules.folds_scales = unit.wiring != Wiring::kScaled4;
  if (rules.folds_scales &&
      !(folds_exactly(decoded_type(a), scale) && folds_exactly(decoded_type(b), scale))) {
    return std::nullopt;
  }
  return rules;
}

std::optional<DoubleProgram> compile_doubles(const Unit& unit, const Netlist& netlist,
                                             bool bounded) {
  return DoubleCompiler(unit, netlist, bounded).compile();
}

}  // namespace mmalab
