// The vectorised conversions against Caster, and the quantiser's floats against its integers.
#include "matrix/arrays/conversion.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <numeric>

#include "fast/simd_targets.h"
#include "matrix/arrays/run_caster.h"
#include "matrix/scaling/quantise.h"
#include "model/netlist/knobs.h"
#include "support/random.h"

namespace mmalab {
namespace {

Array array_of_codes(std::span<const Code> codes, const Format& format, const Shape& shape) {
  ArrayBuilder builder(shape, format);
  builder.write(0, codes);
  return std::move(builder).finish("x");
}

std::vector<Code> codes_of_array(const Array& array) {
  std::vector<Code> codes;
  for_each_run(array, nullptr, [&](auto, auto, std::span<Code> run) {
    codes.insert(codes.end(), run.begin(), run.end());
  });
  return codes;
}

std::array<std::uint64_t, 5> all_counts(const CastCounts& counts) {
  return {counts.values, counts.rounded, counts.flushed, counts.overflowed, counts.subnormal};
}

void expect_as_caster(std::vector<Code> codes, const Format& from, const Format& to,
                      const CastRule& rule, std::size_t run_length = 1 << 30) {
  if (!to.has_nan())
    std::erase_if(codes, [&](Code code) { return decode(from, code).kind == Kind::kNan; });
  const Array source = array_of_codes(codes, from, {codes.size()});
  Caster caster(to, rule);
  ArrayBuilder expected({codes.size()}, to);
  for (std::size_t i = 0; i < codes.size(); ++i)
    expected.set(i, caster.cast(decode(from, codes[i]), from.frac_bits, i));
  for (const std::string& target : simd_targets()) {
    const ScopedSimdTarget scoped(target);
    RunCaster runs(from, source.item_bytes, to, rule);
    std::vector<char> result(codes.size() * code_bytes(to));
    for (std::size_t i = 0; i < codes.size(); i += run_length) {
      runs.cast(source.data + i * source.item_bytes, std::min(run_length, codes.size() - i), i,
                result.data() + i * code_bytes(to));
    }
    const auto wrong = std::mismatch(result.begin(), result.end(), expected.bytes()).first;
    ASSERT_TRUE(wrong == result.end())
        << from.name << " to " << to.name << " on " << target << ": 0x" << std::hex
        << codes[(wrong - result.begin()) / code_bytes(to)];
    ASSERT_EQ(all_counts(runs.counts()), all_counts(caster.counts))
        << from.name << " to " << to.name << " on " << target;
  }
}

std::vector<Format> conversion_formats() {
  std::vector<Format> formats = common_formats();
  for (const char* name : {"binary8p4se", "binary8p3sf", "binary8p4ue", "binary4p2sf",
                           "binary8p7se", "binary8p1se", "binary16p8se", "binary12p3uf"}) {
    formats.push_back(format_named(name));
  }
  // The most fraction bits that may follow a rounding to odd, and one more.
  for (const int frac_bits : {21, 22})
    formats.push_back({.name = "long",
                       .exp_bits = 8,
                       .frac_bits = frac_bits,
                       .bias = 127,
                       .has_infinity = true,
                       .nan_codes = NanCodes::kIeee});
  return formats;
}

// With each sign, and each exponent in and near the target's range: a one at each place of the
// fraction, and two neighbouring ones, and all ones above, each with its two neighbours.
std::vector<Code> boundary_codes(const Format& from, const Format& to) {
  const Code top = low_bits(~Code{0}, from.exp_bits);
  std::vector<Code> exponents{0, 1, top - 1, top};
  for (const int edge : {-149, -126, 127, decoded_type(to).min_exponent - to.frac_bits,
                         decoded_type(to).min_exponent, 0, decoded_type(to).max_exponent}) {
    for (int near = -2; near <= 2; ++near) exponents.push_back((edge + near + from.bias) & top);
  }
  std::vector<Code> codes;
  for (const Code exponent : exponents) {
    for (int place = 0; place <= from.frac_bits; ++place) {
      for (const Code ones : {Code{1}, Code{3}, ~Code{0}}) {
        for (const Code near : {~Code{0}, Code{0}, Code{1}}) {
          const Code fraction = low_bits((ones << place) + near, from.frac_bits);
          codes.push_back(
              from.code_of(mix_bits(codes.size()) % 2 != 0, exponent << from.frac_bits | fraction));
        }
      }
    }
    codes.push_back(from.code_of(true, exponent << from.frac_bits));
  }
  return codes;
}

TEST(RunCaster, EqualsCasterAtEveryBoundary) {
  for (const Format& to : conversion_formats()) {
    for (const CastRule& rule :
         {CastRule{}, CastRule{.rounding = Rounding::kTowardZero, .flush = true},
          CastRule{.rounding = Rounding::kNearestEven, .overflow = Overflow::kSatFinite}}) {
      for (const Format& from : {fp32_format(), fp64_format()})
        expect_as_caster(boundary_codes(from, to), from, to, rule);
    }
  }
}

// In a longer run, one subnormal or overflow takes all the other values off the short way too.
TEST(RunCaster, EqualsCasterOnShortRunsInFp32sRange) {
  const Format finite{.name = "finite", .exp_bits = 8, .frac_bits = 7, .bias = 127};
  for (const Format& to : {format_named("bf16"), format_named("tf32"), finite}) {
    const std::vector<Code> codes = boundary_codes(fp32_format(), to);
    for (const std::size_t length : {1, 100}) {
      expect_as_caster(codes, fp32_format(), to, {.rounding = Rounding::kNearestEven}, length);
      expect_as_caster(codes, fp32_format(), to, {.rounding = Rounding::kTowardZero}, length);
    }
  }
}

TEST(RunCaster, EqualsCasterOnEveryShortCode) {
  for (const Format& from : conversion_formats()) {
    if (from.bits() > 16) continue;
    std::vector<Code> codes(std::size_t{1} << from.bits());
    std::iota(codes.begin(), codes.end(), 0);
    for (const char* to : {"fp64", "fp32", "e4m3"})
      expect_as_caster(codes, from, format_named(to), {});
  }
}

// These formats lose at least 13 bits, so the lowest 12 matter only as being zero or not.
TEST(LongRunCaster, EqualsCasterOnEveryClassOfFp32) {
  std::vector<Code> codes;
  for (Code high = 0; high >> 32 == 0; high += 0x1000)
    codes.insert(codes.end(), {high, high + 1, high + 0xfff});
  for (const char* to : {"bf16", "fp16", "tf32", "e4m3", "e5m2fnuz", "e2m1"})
    expect_as_caster(codes, fp32_format(), format_named(to), {.rounding = Rounding::kNearestEven});
}

// Blocks of any size of value, in which few bits make ties common.
std::vector<Code> hard_blocks(std::size_t count, std::uint64_t seed) {
  RandomStream random(seed, 0);
  const int highest = std::array{254, 140, 127, 20, 3}[seed % 5];
  const int spread = seed % 3 == 0 ? 30 : 6;
  std::vector<Code> codes;
  for (int top = 0, bits = 0; codes.size() < count;) {
    if (codes.size() % 16 == 0) {
      top = random.one_in(20) ? -1 : std::max(highest - random.between(0, spread), 0);
      bits = random.one_in(2) ? 23 : random.between(1, 5);
    }
    const Code exponent = std::max(top - random.between(0, 5), 0);
    const Code magnitude = top < 0 ? 0 : exponent << 23 | random.bits(bits) << (23 - bits);
    codes.push_back(fp32_format().code_of(random.one_in(2), magnitude));
  }
  if (seed % 4 == 3) codes[count / 2] = random.one_in(2) ? 0x7f800000 : 0xffc00000;
  return codes;
}

// An array of fp64 takes the integers' way.
TEST(Quantise, GivesForFp32WhatItGivesForTheSameValuesInFp64) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const Shape shape{9, seed % 2 == 0 ? std::size_t{64} : 75};
    const Array floats =
        array_of_codes(hard_blocks(checked_size(shape), seed), fp32_format(), shape);
    const Array doubles = convert_array(floats, fp64_format()).array;
    const CastRule rule{.rounding =
                            seed % 7 == 0 ? Rounding::kStochasticA : Rounding::kNearestEven};
    for (const auto& [element, scale] :
         {std::pair("e2m1", "ue4m3/16"), std::pair("e4m3", "ue8m0/32"), std::pair("e5m2", "e4m3/5"),
          std::pair("mxint8", "ue8m0/32")}) {
      const Quantised expected = quantise(doubles, format_named(element), parse_scale(scale), rule);
      for (const std::string& target : simd_targets()) {
        SCOPED_TRACE(concat(element, " x ", scale, ", seed ", seed, " on ", target));
        const ScopedSimdTarget scoped(target);
        const Quantised result = quantise(floats, format_named(element), parse_scale(scale), rule);
        ASSERT_EQ(codes_of_array(result.elements), codes_of_array(expected.elements));
        ASSERT_EQ(codes_of_array(result.scales), codes_of_array(expected.scales));
        ASSERT_EQ(all_counts(result.report.counts), all_counts(expected.report.counts));
        if (expected.factor) {
          ASSERT_EQ(result.factor->at(0, 0), expected.factor->at(0, 0));
        }
      }
    }
  }
}

}  // namespace
}  // namespace mmalab
