#include "cli/model/format_report.h"

#include "model/blocks/decode.h"
#include "model/blocks/value.h"
#include "support/layout.h"
#include "vectors/values/read_value.h"
#include "vectors/values/real.h"

namespace mmalab {
namespace {

constexpr int kWidestTable = 16;

Code least_positive_code(const Format& format) {
  return format.code_of(false, format.has_zero ? 1 : 0);
}

std::string fields_text(const Format& format) {
  if (format.is_integer()) {
    return concat(
        format.is_signed ? "two's complement" : "unsigned",
        format.frac_bits > 0 ? " with " + count_text(format.frac_bits, "fraction bit") : "");
  }
  return concat(format.is_signed ? 1 : 0, "/", format.exp_bits, "/", format.frac_bits);
}

std::string nan_codes_text(const Format& format) {
  if (!format.has_nan()) return "none";
  const auto hex = [&](Code code) { return to_hex(code, format.bits()); };
  if (format.nan_codes == NanCodes::kNegativeZero) return hex(format.sign_mask());
  const Code first = format.max_finite_magnitude() + (format.has_infinity ? 2 : 1);
  const Code last = low_bits(~Code{0}, format.magnitude_bits());
  const auto range = [&](bool negative) {
    return concat(hex(format.code_of(negative, first)),
                  first < last ? " to " + hex(format.code_of(negative, last)) : "");
  };
  return concat(range(false), format.is_signed ? ", " + range(true) : "");
}

TextRow value_row(const Format& format, Code code) {
  return {to_hex(code, format.bits()), decimal_text(format, code),
          format.is_integer() ? "" : Real(format, code).hex_float()};
}

}  // namespace

std::string class_of(const Format& format, Code code) {
  if (format.is_integer()) return format.frac_bits > 0 ? "fixed-point" : "integer";
  const auto term = decode(format, code);
  if (!term.is_finite()) return term.kind == Kind::kNan ? "nan" : "infinity";
  if (term.is_zero()) return "zero";
  return is_subnormal_code(format, code) ? "subnormal" : "normal";
}

std::string format_list_text(std::span<const Format> custom) {
  std::vector<Format> formats(custom.begin(), custom.end());
  formats.insert(formats.end(), common_formats().begin(), common_formats().end());
  for (const char* name : {"binary8p4se", "binary8p3se", "binary4p2sf", "binary8p1uf"}) {
    formats.push_back(format_named(name));
  }
  std::vector<TextRow> rows;
  for (const Format& format : formats) {
    const bool is_float = !format.is_integer();
    const auto yes_or_no = [&](bool has) { return !is_float ? "" : has ? "yes" : "no"; };
    const Real least(format, least_positive_code(format));
    rows.push_back({format.name, concat(format.bits()), is_float ? fields_text(format) : "",
                    is_float ? concat(format.bias) : "", Real(format, largest_code(format)).text(),
                    is_float || format.frac_bits > 0 ? concat("2^", least.leading_exponent()) : "1",
                    yes_or_no(format.has_infinity), yes_or_no(format.has_nan()),
                    yes_or_no(format.has_negative_zero())});
  }
  return columns_text({"format", "bits", "s/e/f", "bias", "largest", "least", "inf", "nan", "-0"},
                      rows, "lrlrrrl") +
         "\nAlso intN and uintN for N from 2 to 64, and P3109's binary{K}p{P}{s|u}{e|f}: K bits up "
         "to"
         " 16,\nprecision P, signed or unsigned, extended (with infinities) or finite.\n";
}

std::string format_properties_text(const Format& format) {
  std::vector<TextRow> values;
  const auto add_value = [&](const char* name, Code code) {
    values.push_back(value_row(format, code));
    values.back().insert(values.back().begin(), name);
  };
  add_value("largest", largest_code(format));
  const std::string title = concat(format.name, ": ", format.bits(), " bits, ");
  if (format.is_integer()) {
    add_value("least", format.sign_mask());
    return concat(title, fields_text(format), "\n", columns_text({}, values, "l"));
  }
  const Code least_normal = format.has_zero ? Code{1} << format.frac_bits : 0;
  if (least_normal <= format.max_finite_magnitude()) {
    add_value("least normal", format.code_of(false, least_normal));
  }
  if (least_normal > 1) add_value("least subnormal", least_positive_code(format));
  if (format.has_infinity)
    add_value("infinity", format.code_of(false, format.max_finite_magnitude() + 1));
  const Code overflow =
      round_into(Real(format, largest_code(format)).times_power_of_two(2), format).code;
  const std::vector<TextRow> facts{
      {"sign/exponent/fraction",
       concat(fields_text(format), format.padding_bits > 0
                                       ? concat(", then ", format.padding_bits, " bits ignored")
                                   : format.unused_bits > 0 ? ", under a bit that is ignored"
                                                            : "")},
      {"precision", count_text(format.precision(), "bit")},
      {"bias", concat(format.bias)},
      {"normal exponents", concat(format.min_exponent(), " to ", format.max_exponent())},
      {"zeros", format.has_negative_zero() ? "+0 and -0"
                : format.has_zero          ? "one"
                                           : "none"},
      {"NaN codes", nan_codes_text(format)},
      {"overflow gives",
       decimal_text(format, overflow) + ", unless --overflow or --rounding says otherwise"}};
  return concat(title, "floating point\n", columns_text({}, facts, "l"), "\n",
                columns_text({}, values, "l"));
}

std::string format_table_text(const Format& format) {
  if (format.bits() > kWidestTable) {
    throw Error("a table is for formats of up to ", kWidestTable, " bits, and ", format.name,
                " has ", format.bits());
  }
  std::vector<TextRow> rows;
  for (Code code = 0; code >> format.bits() == 0; ++code) {
    rows.push_back(value_row(format, code));
    rows.back().push_back(class_of(format, code));
  }
  return columns_text({"code", "value", "hex float", "class"}, rows, "l");
}

}  // namespace mmalab
