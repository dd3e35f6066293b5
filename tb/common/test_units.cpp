#include "tb/common/test_units.h"

#include "model/designs/catalog.h"
#include "model/designs/select.h"
#include "model/netlist/netlist.h"
#include "support/random.h"

namespace mmalab {
namespace {

using Words = std::vector<std::string>;

std::string random_knob_value(const std::string& knob, RandomStream& random) {
  const auto number = [&](int low, int high) { return concat(random.between(low, high)); };
  const auto word = [&](const Words& words) { return random.pick(words); };
  if (knob == "k") return number(1, 40);
  if (knob == "c") return word({"fp32", "fp16", "bf16", "e5m2", "binary8p4se"});
  if (knob == "scale") {
    return word({"ue8m0", "ue4m3", "binary8p1uf", "e5m2"}) + word({"/4", "/16", "/32"});
  }
  if (knob == "via") return word({"fp32", "bf16", "tf32"});
  if (knob == "groups" || knob == "group_lanes") return number(1, 4);
  if (knob == "extra_bits") return random.one_in(8) ? word({"exact", "60"}) : number(-22, 14);
  if (knob == "align_rounding" || knob == "merge_rounding") return word({"rz", "rd", "rne"});
  if (knob == "exponent_floor") return random.one_in(2) ? number(-140, -120) : number(-30, 5);
  if (knob == "carry_bits") return number(0, 4);
  if (knob == "c_drop" || knob == "keep") return number(0, 26);
  if (knob == "c_place") return word({"with", "after"});
  if (knob == "rounding" || knob == "c_rounding") return word(names_in(kRoundingNames));
  if (knob == "tininess") return word(names_in(kTininessNames));
  if (knob == "overflow") return word(names_in(kOverflowNames));
  if (knob == "nan") return word({"all-ones", "negative-quiet"});
  if (knob == "random_bits") return number(1, 32);
  if (knob == "seed") return number(1, 1000);
  if (knob.ends_with("_bits")) return number(4, 36);
  return "true";
}

std::vector<Setting> random_settings(RandomStream& random, Wiring wiring) {
  const bool is_integer = wiring == Wiring::kInteger;
  const Words operands =
      is_integer ? Words{"int8", "uint8", "int4", "int16"}
                 : Words{"fp16",        "fp16",        "bf16",        "tf32", "fp32", "e4m3",
                         "e5m2",        "e4m3fnuz",    "e3m2",        "e2m3", "e2m1", "binary8p4se",
                         "binary8p3se", "binary6p1uf", "binary4p2sf", "int8"};
  const Words accumulators =
      is_integer ? Words{"int32", "int32", "int16"}
                 : Words{"fp32", "fp32", "fp32", "fp32", "fp16",         "fp16",       "bf16",
                         "tf32", "fp64", "e4m3", "e3m2", "binary12p7se", "binary8p1sf"};
  const std::string a = random.pick(operands);
  const int lanes = random.one_in(2) ? 1 << random.between(0, 5) : random.between(1, 20);
  std::vector<Setting> settings{{"a", a},
                                {"b", random.one_in(2) ? a : random.pick(operands)},
                                {"acc", random.pick(accumulators)},
                                {"n_fma", concat(lanes)}};
  for (const Knob& knob : all_knobs()) {
    const auto is_this = [&](const Setting& setting) { return setting.knob == knob.name; };
    if (knob.is_alias || knob.name == "wiring" || !knob.applies_to(wiring) ||
        std::any_of(settings.begin(), settings.end(), is_this)) {
      continue;
    }
    const bool is_usual = knob.name == "extra_bits" || knob.name == "rounding";
    if (is_usual || random.one_in(5)) {
      settings.push_back({knob.name, random_knob_value(knob.name, random)});
    }
  }
  return settings;
}

}  // namespace

Unit builtin_unit(const std::string& arch, const std::string& inputs, const std::string& acc,
                  const std::vector<std::string>& settings) {
  UnitQuery query{.acc = acc};
  query.set_inputs(inputs);
  for (const std::string& text : settings) query.settings.push_back(parse_setting(text));
  return select_unit(load_design(arch), query).unit;
}

std::vector<NamedUnit> distinct_builtin_units() {
  std::vector<NamedUnit> distinct;
  for (const NamedUnit& named : builtin_units()) {
    const auto is_same = [&](const NamedUnit& other) { return other.unit == named.unit; };
    if (std::none_of(distinct.begin(), distinct.end(), is_same)) distinct.push_back(named);
  }
  return distinct;
}

Unit random_unit(std::uint64_t seed, Wiring wiring) {
  if (wiring == Wiring::kGraph) return random_graph(seed);
  for (std::uint64_t attempt = 0;; ++attempt) {
    RandomStream random(seed, attempt);
    // Outside the try: a knob that this file has no values for must fail, and not be passed over.
    Unit unit = with_settings(default_unit(wiring), random_settings(random, wiring));
    try {
      expand(unit);
      expand(chained(unit));
      return unit;
    } catch (const Error&) {
      continue;
    }
  }
}

Unit random_unit(std::uint64_t seed) {
  return random_unit(seed, kWiringNames[seed % kKnobWirings].value);
}

}  // namespace mmalab
