#include "matrix/arrays/run_caster.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "matrix/arrays/matrix.h"

namespace mmalab {
namespace {

// So many values stay in the nearest cache between two kernels.
constexpr std::size_t kPartLength = 1024;

std::optional<Narrowing> narrowing_to(const Format& format, const CastRule& rule, Caster& caster) {
  const Rounding mode = rule.rounding_for(format);
  if ((mode != Rounding::kNearestEven && mode != Rounding::kTowardZero) || format.is_integer() ||
      !format.has_zero || format.bits() > 32 || format.frac_bits < 1 || format.frac_bits > 23 ||
      format.min_exponent() < -126 || format.min_exponent() > 127) {
    return std::nullopt;
  }
  const auto overflowed = [&](bool negative) {
    const Term<Wide> huge{Kind::kFinite, negative, true, format.max_exponent() + 2, 1};
    return caster.convert(huge, 0, 0).code;
  };
  return Narrowing{
      format, mode == Rounding::kNearestEven, rule.flush, {overflowed(false), overflowed(true)}};
}

}  // namespace

RunCaster::RunCaster(const Format& from, int from_bytes, const Format& to, const CastRule& rule)
    : from_(from),
      from_bytes_(from_bytes),
      to_bytes_(code_bytes(to)),
      must_be_exact_(rule.must_be_exact),
      caster_(to, rule),
      narrowing_(narrowing_to(to, rule, caster_)) {
  if (from == fp64_format()) {
    if (narrowing_ && to.frac_bits <= 21) source_ = Source::kDoubles;
  } else if (from_bytes <= 4 && is_widened(from) && (narrowing_ || to == fp64_format())) {
    source_ = from == fp32_format() ? Source::kFloats : Source::kNarrow;
  }
}

void RunCaster::cast(const void* source, std::size_t count, std::uint64_t position, void* target) {
  for (std::size_t done = 0; done < count; done += kPartLength) {
    cast_part(static_cast<const char*>(source) + done * from_bytes_,
              std::min(kPartLength, count - done), position + done,
              static_cast<char*>(target) + done * to_bytes_);
  }
}

void RunCaster::cast_part(const char* source, std::size_t count, std::uint64_t position,
                          char* target) {
  const auto cast_each = [&](const auto& is_wanted) {
    const Matrix given = Matrix::view(source, from_bytes_, 1, count, 0, from_bytes_);
    Matrix results = Matrix::view(target, to_bytes_, 1, count, 0, to_bytes_);
    for (std::size_t i = 0; i < count; ++i) {
      if (!is_wanted(i)) continue;
      position_ = position + i;
      results.set(0, i, caster_.cast(decode(from_, given.at(0, i)), from_.frac_bits, position_));
    }
  };
  const auto all = [](std::size_t) { return true; };
  if (source_ == Source::kOther) return cast_each(all);

  const CastKernels& kernels = cast_kernels();
  alignas(64) std::array<float, kPartLength> buffer;
  if (source_ == Source::kNarrow) kernels.widen(from_, source, from_bytes_, count, buffer.data());
  if (source_ == Source::kDoubles) kernels.round_to_odd(source, count, buffer.data());
  const char* floats =
      source_ == Source::kFloats ? source : reinterpret_cast<const char*>(buffer.data());
  const std::size_t left_out = narrowing_
                                   ? kernels.narrow(*narrowing_, floats, count, target, counts())
                                   : kernels.to_doubles(floats, count, target);
  if (!narrowing_) counts().values += count - left_out;
  // Caster then says which value is the first at fault.
  if (must_be_exact_ && counts().changed() > 0) return cast_each(all);
  if (left_out == 0) return;
  const bool takes_negatives = !narrowing_ || narrowing_->format.is_signed;
  cast_each([&](std::size_t i) {
    float value = 0;
    std::memcpy(&value, floats + i * sizeof value, sizeof value);
    return !std::isfinite(value) || (std::signbit(value) && !takes_negatives);
  });
}

}  // namespace mmalab
