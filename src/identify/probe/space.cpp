#include "identify/probe/space.h"

#include "vectors/stimulus/dot_builder.h"

namespace mmalab {
namespace {

// Wider than real units' windows, and narrow enough for machine words.
constexpr int kWideWindow = 44;
constexpr int kWidestWindow = 128;

Axis number_axis(const Knob& knob, int low, int high) {
  Axis axis{knob.name, {}, true, 0, std::min(high - low + 1, kWideWindow)};
  for (int value = low; value <= high; ++value) axis.values.push_back(concat(value));
  axis.values.insert(axis.values.end(), knob.values.words.begin(), knob.values.words.end());
  return axis;
}

Axis floor_axis(const Knob& knob, const Unit& unit) {
  constexpr int kHighestFloor = 32;
  const int least_normal = normal_range(unit.acc).low;
  const int low = std::min(product_range(unit).low, least_normal);
  Axis axis = number_axis(knob, low, std::max(low, kHighestFloor));
  std::rotate(axis.values.begin(), axis.values.end() - 1,
              axis.values.end());  // no floor is the lowest
  axis.usual_first = std::max(product_range(unit).low, least_normal - 28) - low;
  axis.usual_count = kWideWindow;
  return axis;
}

// Of the largest adder tree that the carry_bits knob acts on.
int full_carry_bits(const Unit& unit) {
  const auto groups = unit.lanes_of_groups();
  const std::size_t products =
      unit.wiring == Wiring::kScaled4 ? groups.size() : groups.front().size();
  const bool has_addend = unit.wiring == Wiring::kSplit || (unit.wiring != Wiring::kGrouped &&
                                                            unit.c_place == CPlace::kWithProducts);
  return bit_length(std::uint64_t{products} - (has_addend ? 0 : 1));
}

bool has_groups(const Unit& unit) {
  return knob_named("group_lanes").applies_to(unit.wiring);
}

// Adds each way to deal the unit's lanes out to groups.
void add_groupings(Unit unit, Move& move) {
  for (int run = 1; run <= unit.n_fma; ++run) {
    unit.group_lanes = run;
    unit.groups.reset();
    if (unit.wiring == Wiring::kScaled4) {
      if (unit.n_fma % run == 0) move.push_back(unit);
      continue;
    }
    move.push_back(unit);
    for (int groups = 2; groups * run < unit.n_fma; ++groups) {
      unit.groups = groups;
      move.push_back(unit);
    }
  }
}

// Every design of `move` with each of these values of a knob, if the knob applies.
Move crossed(const Move& move, const char* knob, const std::vector<std::string>& values) {
  if (!knob_named(knob).applies_to(move.front().wiring)) return move;
  Move all;
  for (const Unit& unit : move) {
    for (const std::string& value : values) all.push_back(with_knob(unit, knob, value));
  }
  return all;
}

Move crossed(const Move& move, const char* knob) {
  return crossed(move, knob, knob_named(knob).values.words);
}

// The knob's values, as far as the unit's formats and shape leave them a meaning.
Axis axis_of(const Knob& knob, const Unit& unit) {
  if (knob.name == "exponent_floor") return floor_axis(knob, unit);
  if (knob.name == "carry_bits") return number_axis(knob, 0, full_carry_bits(unit) - 1);
  if (knob.name == "keep") return number_axis(knob, 0, unit.acc.frac_bits - 1);
  if (const auto numbers = knob.values.numbers) {
    return number_axis(knob, numbers->first, std::min(numbers->second, kWidestWindow));
  }
  if (knob.name != "via") return {knob.name, knob.values.words};
  Axis via{knob.name, {"fp16", "bf16", "tf32", "fp32"}};
  for (const Format* format : {&unit.a, &unit.b}) {
    if (std::ranges::count(via.values, format->name) == 0) via.values.push_back(format->name);
  }
  return via;
}

// The values next to the unit's own, or all the others if they have no order.
std::vector<std::string> values_near(const Unit& unit, const Axis& axis) {
  const auto own = axis.index_in(unit);
  std::vector<std::string> values;
  for (int i = 0; i < axis.size(); ++i) {
    const bool is_near = !axis.is_ordered || (own && std::abs(i - *own) == 1);
    if (is_near && i != own) values.push_back(axis.values[i]);
  }
  return values;
}

}  // namespace

std::optional<int> Axis::index_in(const Unit& unit) const {
  const auto found = std::ranges::find(values, knob_named(knob).get(unit));
  if (found == values.end()) return std::nullopt;
  return static_cast<int>(found - values.begin());
}

Unit plain_unit(const Givens& givens) {
  const RowFormats& formats = givens.formats;
  Unit unit = default_unit(formats.d.is_integer() ? Wiring::kInteger : Wiring::kFused);
  unit.a = formats.a;
  unit.b = formats.b;
  unit.acc = formats.d;
  if (formats.c != formats.d) unit.c = formats.c;
  unit.scale = formats.scale;
  unit.k = givens.k;
  validate(unit);
  return unit;
}

std::vector<Axis> axes_of(const Unit& unit) {
  std::vector<Axis> axes;
  for (const Knob& knob : all_knobs()) {
    // F is searched as fraction_bits, and the NaN is read off.
    if (!knob.applies_to(unit.wiring) || knob.name == "extra_bits" || knob.name == "nan" ||
        (knob.name == "c_rounding" && unit.c_place == CPlace::kWithProducts)) {
      continue;
    }
    if (Axis axis = axis_of(knob, unit); axis.size() > 0) axes.push_back(std::move(axis));
  }
  return axes;
}

std::optional<Unit> in_wiring(const Unit& unit, Wiring wiring) {
  if (wiring == Wiring::kGraph) return std::nullopt;
  Unit result = default_unit(wiring);
  if ((wiring == Wiring::kInteger) != (unit.wiring == Wiring::kInteger)) return std::nullopt;
  result.fraction_bits = kWideWindow;
  const std::vector<Format> formats = formats_of(unit);
  for (const Knob& knob : all_knobs()) {
    if (knob.name != "wiring" && knob.applies_to(unit.wiring) && knob.applies_to(wiring)) {
      knob.set(result, knob.get(unit), formats);
    }
  }
  if (!knob_named("fraction_bits").applies_to(wiring)) result.fraction_bits = kFp32FracBits;
  if (!has_groups(unit) && wiring == Wiring::kSplit) {
    result.groups.reset();
    result.group_lanes.reset();
  }
  if (!has_groups(unit) && wiring == Wiring::kScaled4 && unit.scale) {
    result.group_lanes = std::min(unit.scale->lanes, unit.n_fma);
  }
  if (wiring != Wiring::kSplit) return is_buildable(result) ? std::optional(result) : std::nullopt;
  for (const char* via : {"fp16", "bf16", "tf32", "fp32", "fp64"}) {
    result.via = format_named(via);
    if (is_buildable(result)) return result;
  }
  return std::nullopt;
}

std::vector<Unit> starting_designs(const Unit& like, int n_fma) {
  Unit base = plain_unit({row_formats(like), like.k});
  base.n_fma = n_fma;
  while (base.n_fma > 1 && !is_buildable(base)) --base.n_fma;
  if (base.wiring == Wiring::kInteger) {
    Unit saturating = base;
    saturating.saturate = true;
    return {base, saturating};
  }
  base.fraction_bits = kWideWindow;
  for (const char* name :
       {"flush_inputs", "rounding", "overflow", "flush_outputs", "signed_zero", "nan"}) {
    base = with_knob(base, name, knob_named(name).get(like));
  }
  using enum Wiring;
  std::vector<Unit> designs;
  for (const Wiring wiring : {kFused, kExact, kPairwise, kScaled4, kGrouped, kSplit}) {
    auto unit = in_wiring(base, wiring);
    if (!unit) continue;
    if (wiring == kGrouped) {
      unit->merge_bits = unit->sum_bits = unit->c_bits = kWideWindow;
      unit->normalise_bits.reset();
    }
    designs.push_back(*unit);
    if (!knob_named("c_place").applies_to(wiring)) continue;
    unit->c_place = CPlace::kAfterProducts;
    designs.push_back(*unit);
    if (wiring != kScaled4) continue;
    // Normalising a group's sum moves the window by many bits, too far for a climb to follow.
    unit->normalise_products = true;
    for (const CPlace place : {CPlace::kWithProducts, CPlace::kAfterProducts}) {
      unit->c_place = place;
      designs.push_back(*unit);
    }
  }
  return designs;
}

Move move_along(const Unit& unit, const Axis& axis, RandomStream& random) {
  constexpr int kNear = 3;
  constexpr int kFarPoints = 5;
  const int own = axis.index_in(unit).value_or(0);
  // A grid that starts somewhere else each time, since a near miss already scores well.
  const int parity = random.between(0, 1);
  const int stride = axis.size() / kFarPoints + 1;
  const int offset = random.between(0, stride - 1);
  Move move;
  for (int i = 0; i < axis.size(); ++i) {
    const bool is_usual = i >= axis.usual_first && i < axis.usual_first + axis.usual_count;
    if (!axis.is_ordered || std::abs(i - own) <= kNear || (is_usual && i % 2 == parity) ||
        i % stride == offset || i == 0 || i == axis.size() - 1) {
      move.push_back(with_knob(unit, axis.knob, axis.values[i]));
    }
  }
  return move;
}

Move block_length_move(const Unit& unit) {
  constexpr int kUsualLanes = 32;
  const auto groups = unit.lanes_of_groups();
  const int count = static_cast<int>(groups.size());
  const int run = unit.group_lanes.value_or(static_cast<int>(groups.front().size()));
  Move move;
  for (int lanes = 1; lanes <= kMostLanes; ++lanes) {
    const bool is_multiple = lanes % unit.n_fma == 0 && lanes <= 4 * unit.n_fma;
    if (lanes > kUsualLanes && lanes % 16 != 0 && !is_multiple &&
        std::abs(lanes - unit.n_fma) > 4) {
      continue;
    }
    Unit changed = unit;
    changed.n_fma = lanes;
    move.push_back(changed);
    if (!has_groups(unit)) continue;
    // The runs keep their length, or the groups their number.
    changed.groups.reset();
    changed.group_lanes = run;
    if (lanes > run && changed != move.back()) move.push_back(changed);
    if (unit.wiring == Wiring::kScaled4) continue;
    changed.groups = count;
    changed.group_lanes.reset();
    if (unit.group_lanes) move.push_back(changed);
  }
  return move;
}

Move grouping_move(const Unit& unit) {
  Move move;
  if (has_groups(unit)) add_groupings(unit, move);
  return move;
}

Move window_move(const Unit& unit) {
  if (!unit.fraction_bits || !knob_named("sticky").applies_to(unit.wiring)) return {};
  std::vector<std::string> widths;
  for (int bits = std::max(*unit.fraction_bits - 2, 1); bits <= *unit.fraction_bits + 2; ++bits) {
    widths.push_back(concat(bits));
  }
  const Move windows = crossed({unit}, "fraction_bits", widths);
  Move move = crossed(crossed(windows, "align_rounding"), "sticky");
  for (Unit changed : windows) {
    changed.normalise_products = !changed.normalise_products;
    move.push_back(changed);
  }
  // With the wrong rounding, a window that is far too wide scores better than the right one.
  constexpr int kNarrowWindow = 8;
  for (int bits = kNarrowWindow; bits < std::min(*unit.fraction_bits - 2, kWideWindow); ++bits) {
    for (const Rounding mode : {Rounding::kToOdd, Rounding::kDown, Rounding::kNearestEven}) {
      Unit& changed = move.emplace_back(unit);
      changed.fraction_bits = bits;
      changed.sticky = mode == Rounding::kToOdd;
      changed.align_rounding = changed.sticky ? Rounding::kTowardZero : mode;
    }
  }
  return move;
}

// Of two windows in a row, the narrower hides the other, and either may be that one.
Move merge_move(const Unit& unit) {
  Move move;
  if (unit.wiring != Wiring::kGrouped) return move;
  const auto add = [&](auto first, auto second) {
    const int narrower =
        std::min({std::optional<int>(unit.*first).value_or(kWideWindow),
                  std::optional<int>(unit.*second).value_or(kWideWindow), kWideWindow});
    std::vector<int> widths{kWideWindow};
    for (int bits = std::max(narrower - 2, 1); bits <= narrower + 4; ++bits) widths.push_back(bits);
    for (const int x : widths) {
      for (const int y : widths) {
        Unit& changed = move.emplace_back(unit);
        changed.*first = x;
        changed.*second = y;
      }
    }
  };
  add(&Unit::fraction_bits, &Unit::merge_bits);
  add(&Unit::merge_bits, &Unit::sum_bits);
  add(&Unit::sum_bits, &Unit::normalise_bits);
  add(&Unit::c_bits, &Unit::c_drop);
  return move;
}

Move c_move(const Unit& unit) {
  if (!knob_named("c_place").applies_to(unit.wiring)) return {};
  const Move roundings = crossed({unit}, "rounding");
  Move move = crossed(crossed(roundings, "c_place", {"after"}), "c_rounding",
                      knob_named("rounding").values.words);
  for (Unit changed : roundings) {
    changed.c_place = CPlace::kWithProducts;
    changed.c_rounding.reset();
    move.push_back(changed);
  }
  return move;
}

Move range_move(const Unit& unit) {
  Move move{unit};
  for (const char* knob : {"flush_inputs", "flush_products", "flush_outputs"}) {
    move = crossed(move, knob);
  }
  const Move overflows = crossed(crossed({unit}, "overflow"), "product_overflow");
  move.insert(move.end(), overflows.begin(), overflows.end());
  return move;
}

Move layout_move(const Unit& unit) {
  constexpr int kUsualLanes = 32;
  Move move;
  Unit changed = unit;
  for (changed.n_fma = 1; changed.n_fma <= kMostLanes; ++changed.n_fma) {
    const bool is_usual = changed.n_fma <= kUsualLanes || changed.n_fma == 2 * kUsualLanes;
    if (has_groups(unit) && is_usual) {
      add_groupings(changed, move);
    } else {
      move.push_back(changed);
    }
  }
  return move;
}

Move two_knob_move(const Unit& unit) {
  const std::vector<Axis> axes = axes_of(unit);
  Move move;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    for (const std::string& first : values_near(unit, axes[i])) {
      const Unit changed = with_knob(unit, axes[i].knob, first);
      for (std::size_t j = 0; j < i; ++j) {
        for (const std::string& second : values_near(unit, axes[j])) {
          move.push_back(with_knob(changed, axes[j].knob, second));
        }
      }
    }
  }
  return move;
}

}  // namespace mmalab
