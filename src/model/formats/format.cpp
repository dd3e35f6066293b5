#include "model/formats/format.h"

#include <algorithm>

namespace mmalab {
namespace {

constexpr int kWidestP3109 = 16;

constexpr std::array<Named<std::string_view>, 19> kFormatAliases{{
    {"binary64", "fp64"}, {"float64", "fp64"}, {"f64", "fp64"},      {"binary32", "fp32"},
    {"float32", "fp32"},  {"f32", "fp32"},     {"binary16", "fp16"}, {"float16", "fp16"},
    {"f16", "fp16"},      {"half", "fp16"},    {"bfloat16", "bf16"}, {"xf32", "tf32"},
    {"e4m3fn", "e4m3"},   {"e8m0", "ue8m0"},   {"s8", "int8"},       {"u8", "uint8"},
    {"i8", "int8"},       {"s32", "int32"},    {"i32", "int32"},
}};

// As PyTorch and ml_dtypes have them. Their float8_e4m3, with infinities, is not our e4m3.
constexpr std::array<Named<std::string_view>, 11> kLibraryNames{{
    {"float", "fp32"},
    {"double", "fp64"},
    {"float8_e4m3fn", "e4m3"},
    {"float8_e5m2", "e5m2"},
    {"float8_e4m3fnuz", "e4m3fnuz"},
    {"float8_e5m2fnuz", "e5m2fnuz"},
    {"float8_e8m0fnu", "ue8m0"},
    {"float6_e3m2fn", "e3m2"},
    {"float6_e2m3fn", "e2m3"},
    {"float4_e2m1fn", "e2m1"},
    {"float4_e2m1fn_x2", "e2m1"},
}};

std::string without_library_spelling(std::string name) {
  for (const std::string_view module : {"torch.", "ml_dtypes.", "numpy.", "np.", "jnp."}) {
    if (name.starts_with(module)) name.erase(0, module.size());
  }
  for (const auto& alias : kLibraryNames) {
    if (alias.name == name) name = alias.value;
  }
  return name;
}

Format signed_float(std::string name, int exp_bits, int frac_bits, NanCodes nan_codes) {
  // A format that gives up -0 has a bias one higher, in FNUZ as in P3109.
  const int bias = (1 << (exp_bits - 1)) - (nan_codes == NanCodes::kNegativeZero ? 0 : 1);
  return {.name = std::move(name),
          .exp_bits = exp_bits,
          .frac_bits = frac_bits,
          .bias = bias,
          .has_infinity = nan_codes == NanCodes::kIeee,
          .nan_codes = nan_codes};
}

Format integer_format(bool is_signed, int bits) {
  return {.name = concat(is_signed ? "int" : "uint", bits),
          .is_signed = is_signed,
          .integer_bits = bits};
}

std::optional<Format> parse_integer_format(std::string_view name) {
  const bool is_signed = name.starts_with("int");
  if (!is_signed && !name.starts_with("uint")) return std::nullopt;
  const auto bits = parse_unsigned(name.substr(is_signed ? 3 : 4));
  if (!bits || *bits < 2 || *bits > 64) return std::nullopt;
  return integer_format(is_signed, static_cast<int>(*bits));
}

// binary{K}p{P}{s|u}{e|f}
std::optional<Format> parse_p3109_format(std::string_view name) {
  if (!name.starts_with("binary") || name.size() < 11) return std::nullopt;
  const std::string_view kind = name.substr(name.size() - 2);
  const auto numbers = split(name.substr(6, name.size() - 8), 'p');
  if (numbers.size() != 2 || (kind != "se" && kind != "sf" && kind != "ue" && kind != "uf")) {
    return std::nullopt;
  }
  const auto width = parse_unsigned(numbers[0]);
  const auto precision = parse_unsigned(numbers[1]);
  if (!width || !precision) return std::nullopt;
  const bool is_signed = kind[0] == 's';
  if (*width < 3 || *width > kWidestP3109 || *precision < 1 ||
      *precision > *width - (is_signed ? 1 : 0)) {
    throw Error("there is no format ", name, ": a P3109 format has 3 to ", kWidestP3109,
                " bits, and a precision from 1 to its width (one less if it is signed)");
  }
  const int exp_bits = static_cast<int>(*width - *precision) + (is_signed ? 0 : 1);
  return Format{.name = concat("binary", *width, "p", *precision, kind),
                .is_signed = is_signed,
                .exp_bits = exp_bits,
                .frac_bits = static_cast<int>(*precision) - 1,
                .bias = 1 << (exp_bits - 1),
                .has_infinity = kind[1] == 'e',
                .nan_codes = is_signed ? NanCodes::kNegativeZero : NanCodes::kAllOnes};
}

std::vector<Format> make_common_formats() {
  Format tf32 = signed_float("tf32", 8, 10, NanCodes::kIeee);
  tf32.padding_bits = 13;
  Format ue8m0 = signed_float("ue8m0", 8, 0, NanCodes::kAllOnes);
  ue8m0.is_signed = ue8m0.has_zero = false;
  Format ue4m3 = signed_float("ue4m3", 4, 3, NanCodes::kAllOnes);
  ue4m3.is_signed = false;
  ue4m3.unused_bits = 1;
  const Format mxint8{.name = "mxint8", .frac_bits = 6, .integer_bits = 8};
  return {signed_float("fp64", 11, 52, NanCodes::kIeee),
          signed_float("fp32", 8, 23, NanCodes::kIeee),
          tf32,
          signed_float("bf16", 8, 7, NanCodes::kIeee),
          signed_float("fp16", 5, 10, NanCodes::kIeee),
          signed_float("e4m3", 4, 3, NanCodes::kAllOnes),
          signed_float("e5m2", 5, 2, NanCodes::kIeee),
          signed_float("e4m3fnuz", 4, 3, NanCodes::kNegativeZero),
          signed_float("e5m2fnuz", 5, 2, NanCodes::kNegativeZero),
          signed_float("e3m2", 3, 2, NanCodes::kNone),
          signed_float("e2m3", 2, 3, NanCodes::kNone),
          signed_float("e2m1", 2, 1, NanCodes::kNone),
          ue8m0,
          ue4m3,
          integer_format(true, 8),
          integer_format(false, 8),
          integer_format(true, 32),
          mxint8};
}

}  // namespace

int Format::max_exponent() const {
  return std::max(static_cast<int>(max_finite_magnitude() >> frac_bits) - bias, min_exponent());
}

Code Format::default_nan() const {
  switch (nan_codes) {
    case NanCodes::kIeee:
      return code_of(false, max_finite_magnitude() + 1 + (Code{1} << (frac_bits - 1)));
    case NanCodes::kAllOnes:
      return code_of(false, ~Code{0} >> (64 - magnitude_bits()));
    case NanCodes::kNegativeZero:
      return sign_mask();
    case NanCodes::kNone:
      break;
  }
  return code_of(false, max_finite_magnitude());
}

void validate(const Format& format) {
  const auto require = [](bool holds, const char* rule) {
    if (!holds) throw Error(rule);
  };
  if (format.is_integer()) {
    require(format.integer_bits >= 2 && format.integer_bits <= 64, "bits must be from 2 to 64");
    require(format.frac_bits >= 0 && format.frac_bits < format.integer_bits,
            "fraction_bits must be from 0 to one less than bits");
    return;
  }
  require(format.exp_bits >= 1 && format.exp_bits <= 16, "exponent_bits must be from 1 to 16");
  require(format.frac_bits >= 0 && format.frac_bits <= 60, "fraction_bits must be from 0 to 60");
  require(format.bits() <= 64, "a format has at most 64 bits");
  require(format.magnitude_bits() >= 2, "exponent_bits and fraction_bits must add up to 2 or more");
  require(format.bias >= -65536 && format.bias <= 65536, "bias must be from -65536 to 65536");
  if (format.nan_codes == NanCodes::kIeee) {
    require(format.has_infinity, "nan = \"ieee\" needs infinity = true");
    require(format.frac_bits >= 1, "nan = \"ieee\" needs a fraction bit to tell NaN from infinity");
  }
  require(format.is_signed || format.nan_codes != NanCodes::kNegativeZero,
          "nan = \"negative-zero\" needs a signed format");
}

const std::vector<Format>& common_formats() {
  static const std::vector<Format> formats = make_common_formats();
  return formats;
}

std::optional<Format> find_format(std::string_view name) {
  std::string lower = without_library_spelling(lower_case(name));
  for (const auto& alias : kFormatAliases) {
    if (alias.name == lower) lower = alias.value;
  }
  for (const Format& format : common_formats()) {
    if (format.name == lower) return format;
  }
  if (auto format = parse_p3109_format(lower)) return format;
  return parse_integer_format(lower);
}

bool is_reserved_format_name(std::string_view name) {
  const std::string lower = lower_case(name);
  return lower != "mxint8" && without_library_spelling(lower) == lower && find_format(lower);
}

Format format_named(std::string_view name, std::span<const Format> custom) {
  for (const Format& format : custom) {
    if (format.name == lower_case(name)) return format;
  }
  if (auto format = find_format(name)) return *format;
  std::vector<std::string> names = names_in(custom);
  for (const Format& format : common_formats()) names.push_back(format.name);
  throw Error("unknown format ", quoted_text(name), "; the formats are ", join(names),
              ", intN, uintN, and P3109 names such as binary8p4se");
}

const Format& fp32_format() {
  static const Format format = format_named("fp32");
  return format;
}

const Format& fp64_format() {
  static const Format format = format_named("fp64");
  return format;
}

}  // namespace mmalab
