#include "model/netlist/unit.h"

#include "model/blocks/decode.h"
#include "model/blocks/holds.h"

namespace mmalab {
namespace {

template <typename... Parts>
void require(bool holds, const Parts&... reason) {
  if (!holds) throw Error(reason...);
}

void validate_formats(const Unit& unit) {
  for (const Format* format : {&unit.a, &unit.b, &unit.c_format()}) {
    require(format->has_zero, format->name,
            " has no zero to pad a short block with, so it can only be a scale");
    require(unit.wiring != Wiring::kInteger || format->is_integer(),
            "the integer wiring takes integer formats, and ", format->name, " is not one");
  }
  require(unit.acc.is_signed, "the accumulator must be a signed format, and ", unit.acc.name,
          " is not");
  require(
      unit.wiring == Wiring::kGraph || unit.acc.is_integer() == (unit.wiring == Wiring::kInteger),
      "acc = ", unit.acc.name, " does not go with the ", name_in(kWiringNames, unit.wiring),
      " wiring: an integer accumulator and the integer wiring need each other");
  require(unit.wiring != Wiring::kInteger ||
              std::max(unit.a.frac_bits + unit.b.frac_bits, unit.c_format().frac_bits) <=
                  unit.acc.frac_bits,
          "the integer wiring does not round, and acc = ", unit.acc.name,
          " has fewer fraction bits than a product or c");
  require(!unit.saturate || unit.acc.is_integer(),
          "saturate is for a fixed-point accumulator, and ", unit.acc.name,
          " has `overflow` instead");
  if (unit.nan_style == NanStyle::kCode) {
    require(low_bits(unit.nan_code, unit.acc.bits()) == unit.nan_code, "nan is wider than ",
            unit.acc.name);
    require(!unit.acc.has_nan() || decode(unit.acc, unit.nan_code).kind == Kind::kNan, "nan = 0x",
            to_hex(unit.nan_code, unit.acc.bits()), " is not a NaN of ", unit.acc.name);
  }
  if (unit.wiring != Wiring::kSplit) return;
  for (const Format* format : {&unit.a, &unit.b}) {
    require(unit.via.is_signed && !format->is_integer() && holds_values_of(unit.via, *format),
            "the split wiring converts its operands exactly", ", and via = ", unit.via.name,
            " does not hold every value of ", format->name);
  }
}

void validate_scales(const Unit& unit) {
  if (!unit.scale) {
    require(unit.wiring != Wiring::kScaled4, "the scaled4 wiring needs a scale, such as ue4m3/16");
    return;
  }
  const int lanes = unit.scale->lanes;
  const auto nests = [](int x, int y) { return x % y == 0 || y % x == 0; };
  require(unit.wiring != Wiring::kInteger, "the integer wiring has no scales");
  require(nests(unit.n_fma, lanes), "n_fma = ", unit.n_fma, " and a scale for each ", lanes,
          " lanes do not fit: one must be a multiple of the other");
  if (unit.k) {
    require(nests(*unit.k, lanes) && nests(*unit.k, unit.n_fma), "with scales, k = ", *unit.k,
            " must divide, or be a multiple of, both n_fma and the scale's lanes");
  }
  if (unit.wiring == Wiring::kScaled4) {
    const int group = std::min(unit.group_lanes.value_or(unit.n_fma), unit.n_fma);
    require(unit.n_fma <= lanes || lanes % group == 0, "a group of ", group,
            " lanes would span two scales, which have ", lanes, " lanes each");
  }
}

}  // namespace

Code Unit::nan() const {
  if (nan_style == NanStyle::kCode) return nan_code;
  if (acc.is_integer()) return 0;
  if (nan_style == NanStyle::kAllOnes && acc.nan_codes == NanCodes::kIeee) {
    return acc.code_of(false, low_bits(~Code{0}, acc.magnitude_bits()));
  }
  const bool negative = nan_style == NanStyle::kNegativeQuiet && acc.has_nan();
  return acc.default_nan() | (negative ? acc.sign_mask() : 0);
}

std::vector<std::vector<int>> Unit::lanes_of_groups() const {
  const int run = group_lanes.value_or((n_fma - 1) / groups.value_or(1) + 1);
  const int count = groups.value_or((n_fma - 1) / run + 1);
  std::vector<std::vector<int>> lanes(count);
  for (int lane = 0; lane < n_fma; ++lane) lanes[lane / run % count].push_back(lane);
  return lanes;
}

Unit default_unit(Wiring wiring) {
  const bool is_integer = wiring == Wiring::kInteger;
  Unit unit{.wiring = wiring};
  unit.a = unit.b = format_named(is_integer ? "int8" : "fp16");
  unit.acc = format_named(is_integer ? "int32" : "fp32");
  unit.via = format_named("fp16");
  if (wiring == Wiring::kSplit) {
    unit.groups = unit.group_lanes = 2;
    unit.c_place = CPlace::kAfterProducts;
    unit.c_rounding = Rounding::kNearestEven;
  }
  if (wiring == Wiring::kScaled4) unit.group_lanes = 16;
  return unit;
}

std::vector<Format> formats_of(const Unit& unit) {
  std::vector<Format> formats{unit.a, unit.b, unit.acc, unit.c_format(), unit.via};
  if (unit.scale) formats.push_back(unit.scale->format);
  formats.insert(formats.end(), unit.graph.formats.begin(), unit.graph.formats.end());
  return formats;
}

Unit chained(Unit unit) {
  unit.c.reset();
  return unit;
}

void validate(const Unit& unit) {
  require(unit.n_fma >= 1 && unit.n_fma <= kMostLanes, "n_fma must be from 1 to ", kMostLanes);
  validate_formats(unit);
  validate_scales(unit);
  const auto groups = unit.lanes_of_groups();
  require(!groups.back().empty(), "n_fma = ", unit.n_fma, " leaves one of the ", groups.size(),
          " groups without a lane; lower groups or group_lanes");
  require(!unit.sticky || unit.fraction_bits, "an exact alignment loses nothing, so it has no ",
          "use for sticky = true");
}

}  // namespace mmalab
