#include "matrix/arrays/quantise.h"

#include <utility>

#include "model/blocks/value.h"
#include "model/netlist/knobs.h"

namespace mmalab {
namespace {

// significand * 2^exponent: a term without fraction bits.
using Number = Term<std::uint64_t>;

Number number_of(const Format& format, Code code) {
  Number number = decode(format, code);
  number.exponent -= format.frac_bits;
  return number;
}

Number largest_of(const Format& format) {
  return number_of(format, largest_code(format));
}

// Both are finite, and their significands have at most 64 bits together.
Number product_of(const Number& x, const Number& y) {
  return {Kind::kFinite, false, true, x.exponent + y.exponent, x.significand * y.significand};
}

// Rounded to odd at 63 bits or more, so that the next rounding is the only one that counts.
Number quotient_of(const Number& x, const Number& positive) {
  if (x.is_zero()) return x;
  if (positive.significand == 1) {
    return {Kind::kFinite, x.negative, true, x.exponent - positive.exponent, x.significand};
  }
  __extension__ using Double = unsigned __int128;
  const int shift = 63 + bit_length(positive.significand) - bit_length(x.significand);
  const Double dividend = Double{x.significand} << shift;
  const auto whole = static_cast<std::uint64_t>(dividend / positive.significand);
  const bool sticky = Double{whole} * positive.significand != dividend;
  return {Kind::kFinite, x.negative, true, x.exponent - shift - positive.exponent,
          whole | (sticky ? 1 : 0)};
}

// The largest finite magnitude that it has seen.
class Peak {
 public:
  void see(const Format& format, std::span<const Code> codes) {
    for (const Code code : codes) {
      const Number number = number_of(format, code);
      all_finite = all_finite && number.is_finite();
      // Within one format, the exponent and then the significand order the magnitudes.
      if (!number.has_exponent) continue;
      if (value.is_zero() || std::pair(number.exponent, number.significand) >
                                 std::pair(value.exponent, value.significand)) {
        value = number;
        value.negative = false;
      }
    }
  }

  Number value;
  bool all_finite = true;
};

class ScaleChooser {
 public:
  ScaleChooser(const Array& source, const Format& from, const Format& element, const Format& scale,
               const Heartbeat& heartbeat)
      : element_(element), scale_(scale) {
    if (!has_factor()) return;
    Peak peak;
    for_each_run(source, heartbeat, [&](auto, auto, std::span<Code> run) { peak.see(from, run); });
    const Number range = product_of(largest_of(element), largest_of(scale));
    if (const Code code = nearest(quotient_of(peak.value, range), fp32_); code != 0) factor = code;
  }

  bool has_factor() const { return scale_.frac_bits > 0; }

  Code scale_for(const Number& peak) const {
    if (has_factor()) {
      const Number ideal =
          number_of(fp32_, nearest(quotient_of(peak, largest_of(element_)), fp32_));
      const Code relative = nearest(quotient_of(ideal, number_of(fp32_, factor)), fp32_);
      return nearest(number_of(fp32_, relative), scale_);
    }
    const int wanted = peak.is_zero()
                           ? scale_.min_exponent()
                           : peak.leading_exponent(0) - largest_of(element_).leading_exponent(0);
    return nearest({Kind::kFinite, false, true, std::max(wanted, scale_.min_exponent()), 1},
                   scale_);
  }

  Number divisor_for(Code scale) const {
    const Number number = number_of(scale_, scale);
    return has_factor() ? product_of(number, number_of(fp32_, factor)) : number;
  }

  Code factor = 0x3f800000;  // 1, which an array of zeros keeps

 private:
  static Code nearest(const Number& number, const Format& format) {
    return project(number, 0, format, Rounding::kNearestEven, Overflow::kSatFinite);
  }

  const Format& element_;
  const Format& scale_;
  Format fp32_ = format_named("fp32");
};

// Replaces the block's codes, and returns its scale.
Code quantise_block(std::span<Code> block, std::size_t position, const Format& from,
                    const Format& scale_format, const ScaleChooser& chooser, Caster& caster) {
  Peak peak;
  peak.see(from, block);
  if (!peak.all_finite) {
    if (!scale_format.has_nan()) throw Error("an infinity or a NaN needs a scale format with NaN");
    caster.counts.values += block.size();
    caster.counts.overflowed += block.size();
    std::ranges::fill(block, 0);
    return scale_format.default_nan();
  }
  const Code scale = chooser.scale_for(peak.value);
  const Number divisor = chooser.divisor_for(scale);
  for (Code& code : block) {
    Number number = number_of(from, code);
    if (divisor.is_zero() && !number.is_zero()) {
      ++caster.counts.flushed;
      number = Number::zero(number.negative);
    }
    code = caster.cast(quotient_of(number, divisor), 0, position++);
  }
  return scale;
}

}  // namespace

Quantised quantise(const Array& source, const Format& element, const BlockScale& scale,
                   CastRule rule, const Heartbeat& heartbeat) {
  if (!source.format)
    throw Error(source.name, ": raw codes cannot be quantised; give their scales");
  if (source.shape.empty()) throw Error(source.name, ": a scalar has no blocks");
  if (scale.format.is_integer() || scale.format.precision() > 16 ||
      (element.is_integer() ? element.bits() : element.precision()) > 16) {
    throw Error(
        "quantisation takes floating-point scales, and formats with at most 16 bits of precision");
  }
  const Format& from = *source.format;
  const bool must_be_exact = std::exchange(rule.must_be_exact, false);
  rule.overflow = rule.overflow.value_or(Overflow::kSatFinite);
  Caster caster(element, rule);
  const ScaleChooser chooser(source, from, element, scale.format, heartbeat);

  const auto lanes = static_cast<std::size_t>(scale.lanes);
  Shape scales_shape = source.shape;
  scales_shape.back() = (source.columns() + lanes - 1) / lanes;
  ArrayBuilder elements(source.shape, element);
  ArrayBuilder scales(scales_shape, scale.format);
  std::size_t blocks = 0;
  const auto take_run = [&](std::size_t row, std::size_t first, std::span<Code> run) {
    const std::size_t start = row * source.columns() + first;
    for (std::size_t i = 0; i < run.size(); i += lanes) {
      const auto block = run.subspan(i, std::min(lanes, run.size() - i));
      scales.set(blocks++, quantise_block(block, start + i, from, scale.format, chooser, caster));
    }
    elements.write(start, run);
  };
  for_each_run(source, heartbeat, take_run, lanes);

  const std::string method = concat(chooser.has_factor() ? "NVFP4" : "MX", " quantisation, ",
                                    name_in(kRoundingNames, rule.rounding_for(element)));
  Quantised result{std::move(elements).finish(source.name),
                   std::move(scales).finish("the scales of " + source.name),
                   std::nullopt,
                   {source.name, from.name, concat(element.name, " x ", scale_text(scale)), method,
                    caster.counts}};
  if (must_be_exact && caster.counts.changed() > 0) {
    throw Error(result.report.text(), ", where all were to be exact");
  }
  if (chooser.has_factor()) {
    ArrayBuilder factor({}, format_named("fp32"));
    factor.set(0, chooser.factor);
    result.factor = std::move(factor).finish("the factor of " + source.name);
  }
  return result;
}

}  // namespace mmalab
