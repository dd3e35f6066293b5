#include "bounds/witness.h"

#include "fast/fast.h"
#include "model/blocks/value.h"
#include "model/engine/chain.h"
#include "model/engine/ref.h"
#include "vectors/stimulus/codes.h"

namespace mmalab {
namespace {

constexpr std::uint64_t kFullFraction = ~std::uint64_t{0};

// Errors add up when every term loses the same way, so a vector is c, one leading product in lane
// 0, and one more product over and over.
struct Sketch {
  enum Slot {
    kLeadA,
    kLeadB,
    kLeadScaleA,
    kLeadScaleB,
    kFillA,
    kFillB,
    kFillScaleA,
    kFillScaleB,
    kC,
    kSlots
  };

  std::array<Code, kSlots> codes{};
  std::size_t stride = 1;  // the filler stands in the last lane of every so many
};

struct Trial {
  Sketch sketch;
  Real attained;
};

class WitnessSearch {
 public:
  WitnessSearch(const BoundQuestion& question, const ErrorBound& bound, BoundPart part)
      : question_(question),
        unit_(question.unit),
        bound_(bound),
        part_(part),
        relative_(bound.relative.total().value()),
        absolute_(bound.absolute.total().value()),
        engine_(make_ref_engine(unit_)),
        block_(std::min(question.depth, block_depth(unit_))) {}

  Witness run() {
    constexpr std::size_t kClimbed = 6;
    // What is worst for a few blocks is nearly so for many, and is far quicker to find.
    depth_ = std::min(question_.depth, 4 * block_);
    part_ == BoundPart::kRelative ? try_gaps() : try_tiny_terms();
    const auto is_better = [](const Trial& x, const Trial& y) { return y.attained < x.attained; };
    std::ranges::stable_sort(trials_, is_better);
    trials_.resize(std::min(trials_.size(), depth_ == question_.depth ? kClimbed : 8 * kClimbed));
    for (std::size_t i = 0; i < std::min(trials_.size(), kClimbed); ++i) climb(trials_[i], 8);

    depth_ = question_.depth;
    // On a single vector, the fast engine gains only where ref needs wide integers.
    if (!expand(unit_).fits_machine_word()) engine_ = make_fast_engine(unit_);
    Trial best{plain_sketch(), Real()};
    for (const Trial& trial : trials_) improve(best, trial.sketch);
    climb(best, 2);
    const Dot dot = dot_of(best.sketch);
    return {dot, result_of(dot), best.attained};
  }

 private:
  const Format* format_at(int slot) const {
    if (slot == Sketch::kC) return &unit_.c_format();
    if (slot % 4 < 2) return slot % 4 == 0 ? &unit_.a : &unit_.b;
    const bool is_scaled =
        unit_.scale && (slot % 4 == 2 ? unit_.scale->scales_a() : unit_.scale->scales_b());
    return is_scaled ? &unit_.scale->format : nullptr;
  }

  ExponentRange range_at(int slot) const {
    const Format* format = format_at(slot);
    return format == nullptr      ? ExponentRange{}
           : format->is_integer() ? finite_range(*format)
                                  : normal_range(*format);
  }

  // With the subnormals, where the question has them.
  ExponentRange whole_range_at(int slot) const {
    return question_.operands == OperandSet::kAll && slot < 2 ? finite_range(*format_at(slot))
                                                              : range_at(slot);
  }

  ExponentRange product_exponents() const {
    return whole_range_at(0) + whole_range_at(1) + range_at(2) + range_at(3);
  }

  Sketch plain_sketch() const {
    Sketch sketch;
    for (const int first : {Sketch::kLeadA, Sketch::kFillA}) {
      set_product(sketch, first, 0, false, 0);
      sketch.codes[first] = 0;
    }
    return sketch;
  }

  // Factors, normal if possible, whose product is about 2^exponent. The first `full` have every
  // fraction bit set.
  void set_product(Sketch& sketch, int first, int exponent, bool negative, int full) const {
    std::array<int, 4> exponents{};
    for (int i = 0; i < 4; ++i) exponent -= exponents[i] = range_at(i).clamp(0);
    for (int step = 0; step < 6; ++step) {
      const int i = step % 4;
      const int moved = (step < 4 ? range_at(i) : whole_range_at(i)).clamp(exponents[i] + exponent);
      exponent -= moved - std::exchange(exponents[i], moved);
    }
    for (int i = 0; i < 4; ++i) {
      if (const Format* format = format_at(i))
        sketch.codes[first + i] =
            code_near(*format, negative && i == 0, exponents[i], i < full ? kFullFraction : 0);
    }
  }

  // Every way to fill in terms of about 2^exponent.
  void try_fillers(Sketch sketch, int exponent, bool fills_c) {
    for (int full = 0; full <= (part_ == BoundPart::kAbsolute ? 2 : 1); ++full) {
      for (const bool negative : {false, true}) {
        set_product(sketch, Sketch::kFillA, exponent, negative, full);
        if (fills_c && question_.has_c)
          sketch.codes[Sketch::kC] =
              finite_range(unit_.c_format()).holds(exponent)
                  ? code_near(unit_.c_format(), negative, exponent, full > 0 ? kFullFraction : 0)
                  : 0;
        Sketch filled = sketch;
        if (!product_exponents().holds(exponent)) filled.codes[Sketch::kFillA] = 0;
        if (sketch.codes[Sketch::kLeadA] == 0)
          std::copy_n(&filled.codes[Sketch::kFillA], 4, filled.codes.begin());
        offer(filled);
        if (block_ == 1) continue;
        filled.stride = block_;
        filled.codes[Sketch::kLeadA] = sketch.codes[Sketch::kLeadA];
        offer(filled);
      }
    }
  }

  // Small terms at each distance below a large one, which may have subnormal factors.
  void try_gaps() {
    const int widest =
        std::min(std::max(relative_.is_zero() ? 0 : -relative_.leading_exponent(), 0) + 28, 160);
    const ExponentRange products = product_exponents();
    const int highest = bound_.safe_exponent.value_or(products.high + 2) - 2;
    for (int gap = 0; gap <= widest; ++gap) {
      const int top = std::min(products.clamp(0) + gap, highest);
      Sketch sketch = plain_sketch();
      sketch.codes[Sketch::kC] = code_near(unit_.c_format(), false, top);
      try_fillers(sketch, top - gap, false);
      sketch = plain_sketch();
      const int lead = std::min((range_at(0) + range_at(1)).clamp(gap), highest);
      set_product(sketch, Sketch::kLeadA, lead, false, 0);
      try_fillers(sketch, lead - gap, true);
      for (int subnormals = 1; subnormals < 4 && question_.operands == OperandSet::kAll;
           ++subnormals) {
        int nominal = range_at(2).clamp(0) + range_at(3).clamp(0);
        sketch = plain_sketch();
        for (const int i : {0, 1}) {
          const bool is_subnormal = (subnormals >> i & 1) != 0;
          const int exponent =
              is_subnormal ? range_at(i).low : range_at(i).clamp(highest - range_at(1 - i).low - 1);
          sketch.codes[i] = code_near(*format_at(i), false,
                                      is_subnormal ? finite_range(*format_at(i)).low : exponent);
          nominal += exponent;
        }
        try_fillers(sketch, nominal - gap, true);
      }
    }
  }

  void try_tiny_terms() {
    if (absolute_.is_zero()) return;
    const Format& c = unit_.c_format();
    const int top = absolute_.leading_exponent() + 1;
    // The least normal product may reach so low only with its last bits.
    const int highest = std::max(top, std::min(product_exponents().low, top + 64));
    for (int exponent = top - bit_length(question_.depth) - 6; exponent <= highest; ++exponent) {
      Sketch sketch = plain_sketch();
      try_fillers(sketch, exponent, true);
      for (const Code code : {Code{0}, code_near(c, false, finite_range(c).low),
                              code_near(c, false, range_at(Sketch::kC).low)}) {
        sketch.codes[Sketch::kC] = code;
        try_fillers(sketch, exponent, false);
      }
    }
    // A flushed factor beside the largest others.
    for (int flushed = 0; flushed < 2; ++flushed) {
      Sketch sketch;
      for (int slot = 0; slot < Sketch::kC; ++slot) {
        const int exponent = slot % 4 == flushed ? range_at(slot).low - 1 : range_at(slot).high;
        if (const Format* format = format_at(slot))
          sketch.codes[slot] = code_near(*format, false, exponent, kFullFraction);
      }
      offer(sketch);
    }
  }

  void offer(const Sketch& sketch) {
    if (const auto attained = attained_by(sketch)) trials_.push_back({sketch, *attained});
  }

  bool improve(Trial& trial, const Sketch& sketch) {
    const auto attained = attained_by(sketch);
    if (!attained || !(trial.attained < *attained)) return false;
    trial = {sketch, *attained};
    return true;
  }

  void climb(Trial& trial, int rounds) {
    for (bool has_moved = true; has_moved && rounds-- > 0;) {
      has_moved = false;
      for (int slot = 0; slot < Sketch::kSlots; ++slot) {
        const Format* format = format_at(slot);
        if (format == nullptr) continue;
        const Code code = trial.sketch.codes[slot];
        const Code step = Code{1} << format->padding_bits;
        const Code fraction = low_bits(~Code{0}, format->frac_bits) * step;
        for (const Code other : {code + step, code - step, code | fraction, code & ~fraction,
                                 negated_code(*format, code), scaled_code(*format, code, 1),
                                 scaled_code(*format, code, -1)}) {
          Sketch changed = trial.sketch;
          changed.codes[slot] = low_bits(other, format->bits());
          has_moved |= other != code && improve(trial, changed);
        }
      }
    }
  }

  Dot dot_of(const Sketch& sketch) const {
    const auto& codes = sketch.codes;
    Dot dot = zero_dot(unit_, depth_);
    dot.c = codes[Sketch::kC];
    for (std::size_t k = sketch.stride - 1; k < depth_; k += sketch.stride) {
      std::tie(dot.a[k], dot.b[k]) = std::pair(codes[Sketch::kFillA], codes[Sketch::kFillB]);
    }
    std::tie(dot.a[0], dot.b[0]) = std::pair(codes[Sketch::kLeadA], codes[Sketch::kLeadB]);
    for (std::size_t i = 0; i < dot.scale_a.size(); ++i)
      dot.scale_a[i] = codes[i == 0 ? Sketch::kLeadScaleA : Sketch::kFillScaleA];
    for (std::size_t i = 0; i < dot.scale_b.size(); ++i)
      dot.scale_b[i] = codes[i == 0 ? Sketch::kLeadScaleB : Sketch::kFillScaleB];
    return dot;
  }

  bool runs_schedule() const {
    return depth_ == question_.depth && question_.schedule != Schedule();
  }

  Code result_of(const Dot& dot) {
    return runs_schedule() ? trace_element(question_.problem_of(dot), {}).back().result
                           : engine_->evaluate_one(dot);
  }

  // Nothing for a vector that the bound does not speak of, or that is all zeros.
  std::optional<Real> attained_by(const Sketch& sketch) {
    if (!question_.has_c && sketch.codes[Sketch::kC] != 0) return std::nullopt;
    std::array<Real, Sketch::kSlots> values;
    for (int slot = 0; slot < Sketch::kSlots; ++slot) {
      const Format* format = format_at(slot);
      if (format != nullptr && !belongs_to(question_.operands, *format, sketch.codes[slot]))
        return std::nullopt;
      values[slot] = format != nullptr ? Real(*format, sketch.codes[slot]) : power_of_two(0);
    }
    const auto fillers_in = [&](std::size_t lanes) {
      return lanes / sketch.stride - (sketch.stride == 1 ? 1 : 0);
    };
    // The fillers beside the leading product share its scales.
    const std::size_t near =
        fillers_in(unit_.scale ? std::min<std::size_t>(unit_.scale->lanes, depth_) : 1);
    const Real lead_scale = values[Sketch::kLeadScaleA] * values[Sketch::kLeadScaleB];
    const Real filler = values[Sketch::kFillA] * values[Sketch::kFillB];
    Real exact;
    Real size;
    for (const Real& term :
         {values[Sketch::kC], values[Sketch::kLeadA] * values[Sketch::kLeadB] * lead_scale,
          Real::of(near) * filler * lead_scale,
          Real::of(fillers_in(depth_) - near) * filler * values[Sketch::kFillScaleA] *
              values[Sketch::kFillScaleB]}) {
      exact = exact + term;
      size = size + term.abs();
    }
    if (size.is_zero() || (bound_.safe_exponent && power_of_two(*bound_.safe_exponent) < size))
      return std::nullopt;
    const Format& format =
        runs_schedule() && question_.schedule.out ? *question_.schedule.out : unit_.acc;
    const Real error = (Real(format, result_of(dot_of(sketch))) - exact).abs();
    // A shorter vector gets its share of the bound.
    const Real share = Real::of(depth_) / Real::of(question_.depth);
    return part_ == BoundPart::kRelative ? (error - absolute_ * share) / size
                                         : error - relative_ * share * size;
  }

  const BoundQuestion& question_;
  const Unit& unit_;
  const ErrorBound& bound_;
  BoundPart part_;
  Real relative_;
  Real absolute_;
  std::unique_ptr<Engine> engine_;
  std::size_t block_;
  std::size_t depth_ = 0;
  std::vector<Trial> trials_;
};

}  // namespace

bool belongs_to(OperandSet operands, const Format& format, Code code) {
  return decode(format, code).is_finite() &&
         (operands == OperandSet::kAll || !is_subnormal_code(format, code));
}

Witness find_witness(const BoundQuestion& question, const ErrorBound& bound, BoundPart part) {
  return WitnessSearch(question, bound, part).run();
}

}  // namespace mmalab
