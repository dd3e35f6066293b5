#include "matrix/scaling/quantise.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "matrix/arrays/run_caster.h"
#include "model/blocks/value.h"
#include "model/netlist/knobs.h"
#include "support/counts.h"
#include "support/float_environment.h"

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

// A run of an array as fp32, and the largest magnitude of each block.
class FloatRun {
 public:
  static bool suits(const Array& array) {
    return array.item_bytes <= 4 && is_widened(*array.format);
  }

  // False if a value is not finite.
  bool read(const Array& array, const char* codes, std::size_t count, std::size_t lanes) {
    values.resize(count);
    peaks.resize(parts_in(count, lanes));
    if (array.format == fp32_format()) {
      std::memcpy(values.data(), codes, count * sizeof(float));
    } else {
      cast_kernels().widen(*array.format, codes, array.item_bytes, count, values.data());
    }
    cast_kernels().find_peaks(values.data(), count, lanes, peaks.data());
    return std::ranges::all_of(peaks, [](float peak) { return std::isfinite(peak); });
  }

  std::vector<float> values;
  std::vector<float> peaks;
};

std::vector<Code> codes_in_run(const Array& array, const char* run, std::size_t count) {
  const Matrix items = Matrix::view(run, array.item_bytes, 1, count, 0, array.item_bytes);
  std::vector<Code> codes(count);
  for (std::size_t i = 0; i < count; ++i) codes[i] = items.at(0, i);
  return codes;
}

Number peak_of(const Array& array, const Heartbeat& heartbeat) {
  const Format& format = *array.format;
  Peak peak;
  FloatRun floats;
  const bool has_floats = FloatRun::suits(array);
  for_each_packed_run(array, heartbeat, [&](std::size_t, const char* run, std::size_t count) {
    if (!has_floats || !floats.read(array, run, count, count)) {
      return peak.see(format, codes_in_run(array, run, count));
    }
    const Code code = convert(std::bit_cast<std::uint32_t>(floats.peaks[0]), fp32_format(), format);
    peak.see(format, {&code, 1});
  });
  return peak.value;
}

class ScaleChooser {
 public:
  ScaleChooser(const Array& source, const Format& element, const Format& scale,
               const Heartbeat& heartbeat)
      : element_(element), scale_(scale) {
    if (!has_factor()) return;
    const Number range = product_of(largest_of(element), largest_of(scale));
    const Code code = nearest(quotient_of(peak_of(source, heartbeat), range), fp32_);
    if (code != 0) factor = code;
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
  const Format& fp32_ = fp32_format();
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

// The same for a whole run, in the host's floating point. A quotient of so few bits lies on the
// same side of each rounding boundary as its double does.
class FloatQuantiser {
 public:
  static bool suits(const Array& source, const Format& element, const Format& scale,
                    const CastRule& rule) {
    return FloatRun::suits(source) && scale.bits() <= 8 && holds_values_of(fp32_format(), scale) &&
           holds_finite_values_of(fp32_format(), element) &&
           to_double(element, largest_code(element)) >= 1 &&
           (scale.frac_bits == 0 || !is_stochastic(rule.rounding_for(element)));
  }

  FloatQuantiser(const Array& source, const Format& element, const BlockScale& scale,
                 const ScaleChooser& chooser)
      : source_(source),
        chooser_(chooser),
        lanes_(scale.lanes),
        top_(static_cast<float>(to_double(element, largest_code(element)))),
        factor_(std::bit_cast<float>(static_cast<std::uint32_t>(chooser.factor))),
        to_scales_(fp32_format(), 4, scale.format,
                   {.rounding = Rounding::kNearestEven, .overflow = Overflow::kSatFinite}),
        from_scales_(scale.format, 1, fp64_format()) {}

  // Writes the scales, and gives each value over its divisor. Null if a block has an infinity, a
  // NaN or values that its scale of zero loses.
  const double* quotients(const char* run, std::size_t count, char* scales) {
    if (!floats_.read(source_, run, count, lanes_)) return nullptr;
    const std::vector<float>& peaks = floats_.peaks;
    if (chooser_.has_factor()) {
      ideals_.resize(peaks.size());
      std::ranges::transform(peaks, ideals_.begin(), [&](float x) { return x / top_ / factor_; });
      to_scales_.cast(ideals_.data(), peaks.size(), 0, scales);
    } else {
      std::ranges::transform(peaks, scales, [&](float peak) {
        return chooser_.scale_for(number_of(fp32_format(), std::bit_cast<std::uint32_t>(peak)));
      });
    }
    divisors_.resize(peaks.size());
    from_scales_.cast(scales, peaks.size(), 0, divisors_.data());
    for (std::size_t block = 0; block < peaks.size(); ++block) {
      if (divisors_[block] == 0 && peaks[block] != 0) return nullptr;
      divisors_[block] = peaks[block] == 0 ? 1 : divisors_[block] * factor_;
    }
    quotients_.resize(count);
    cast_kernels().divide(floats_.values.data(), count, lanes_, divisors_.data(),
                          quotients_.data());
    return quotients_.data();
  }

 private:
  const Array& source_;
  const ScaleChooser& chooser_;
  std::size_t lanes_;
  float top_;
  float factor_;
  RunCaster to_scales_;
  RunCaster from_scales_;
  FloatRun floats_;
  std::vector<float> ideals_;
  std::vector<double> divisors_;
  std::vector<double> quotients_;
};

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
  const DefaultFloatEnvironment environment;
  RunCaster caster(fp64_format(), 8, element, rule);
  const ScaleChooser chooser(source, element, scale.format, heartbeat);
  std::optional<FloatQuantiser> floats;
  if (FloatQuantiser::suits(source, element, scale.format, rule)) {
    floats.emplace(source, element, scale, chooser);
  }

  const auto lanes = static_cast<std::size_t>(scale.lanes);
  Shape scales_shape = source.shape;
  scales_shape.back() = parts_in(source.columns(), lanes);
  ArrayBuilder elements(source.shape, element);
  ArrayBuilder scales(scales_shape, scale.format);
  std::size_t blocks = 0;
  const auto take_run = [&](std::size_t first, const char* run, std::size_t count) {
    if (const double* quotients =
            floats ? floats->quotients(run, count, scales.bytes() + blocks) : nullptr) {
      blocks += parts_in(count, lanes);
      return caster.cast(quotients, count, first, elements.bytes() + first * code_bytes(element));
    }
    std::vector<Code> codes = codes_in_run(source, run, count);
    for (std::size_t i = 0; i < count; i += lanes) {
      const auto block = std::span(codes).subspan(i, std::min(lanes, count - i));
      scales.set(blocks++,
                 quantise_block(block, first + i, from, scale.format, chooser, caster.caster()));
    }
    elements.write(first, codes);
  };
  for_each_packed_run(source, heartbeat, take_run, lanes);

  const std::string method = concat(chooser.has_factor() ? "NVFP4" : "MX", " quantisation, ",
                                    name_in(kRoundingNames, rule.rounding_for(element)));
  Quantised result{std::move(elements).finish(source.name),
                   std::move(scales).finish("the scales of " + source.name),
                   std::nullopt,
                   {source.name, from.name, concat(element.name, " x ", scale_text(scale)), method,
                    caster.counts()}};
  if (must_be_exact && caster.counts().changed() > 0) {
    throw Error(result.report.text(), ", where all were to be exact");
  }
  if (chooser.has_factor()) {
    ArrayBuilder factor({}, fp32_format());
    factor.set(0, chooser.factor);
    result.factor = std::move(factor).finish("the factor of " + source.name);
  }
  return result;
}

}  // namespace mmalab
