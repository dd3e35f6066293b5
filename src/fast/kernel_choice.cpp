// Which netlists the tuned kernels can run. The few knobs that a kernel has are read off the
// netlist, and the kernel is taken only if those alone expand to that very netlist.
#include "fast/float_kernel.h"
#include "fast/ieee_kernel.h"
#include "fast/ieee_sums.h"
#include "model/blocks/holds.h"
#include "model/blocks/multiply.h"
#include "model/blocks/round.h"
#include "model/netlist/builder.h"

namespace mmalab {
namespace {

constexpr int kHighestFloor = 60;

// An operand as the kernels see it: times its scale.
WireType scaled_type(const Unit& unit, Port port) {
  const Format& own = port == Port::kA ? unit.a : unit.b;
  const WireType type = decoded_type(unit.wiring == Wiring::kSplit ? unit.via : own);
  const bool is_scaled =
      unit.scale && (port == Port::kA ? unit.scale->scales_a() : unit.scale->scales_b());
  return is_scaled ? Multiplier{type, decoded_type(unit.scale->format)}.output_type() : type;
}

WireType product_type(const Unit& unit) {
  return Multiplier{scaled_type(unit, Port::kA), scaled_type(unit, Port::kB)}.output_type();
}

template <typename Kind>
std::vector<const Node*> nodes_of(const Netlist& netlist) {
  std::vector<const Node*> nodes;
  for (const Node& node : netlist.nodes) {
    if (std::holds_alternative<Kind>(node.block)) nodes.push_back(&node);
  }
  return nodes;
}

// A unit of this wiring, with the ports of `given`, and the netlist's rules for the range and for
// the result. Its other knobs have their defaults.
std::optional<Unit> unit_for_kernel(Wiring wiring, const Unit& given, const Netlist& netlist) {
  const auto multipliers = nodes_of<Multiplier>(netlist);
  const auto* rounder = std::get_if<Rounder>(&netlist.nodes[netlist.result.node].block);
  const Node* decoder = netlist.decoder_of(Port::kA);
  if (multipliers.empty() || rounder == nullptr || decoder == nullptr) return std::nullopt;
  const auto& multiplier = std::get<Multiplier>(multipliers.back()->block);
  return Unit{.wiring = wiring,
              .a = given.a,
              .b = given.b,
              .acc = given.acc,
              .c = given.c,
              .scale = given.scale,
              .n_fma = given.n_fma,
              .flush_inputs = std::get<Decoder>(decoder->block).flush,
              .flush_products = multiplier.zero_below.has_value(),
              .product_overflow = multiplier.infinite_from.has_value(),
              .rounding = rounder->mode,
              .keep = rounder->grid.frac_bits,
              .overflow = rounder->overflow,
              .flush_outputs = rounder->flush,
              .signed_zero = rounder->signed_zero};
}

// But for the blocks' names and the code of NaN, which no kernel sees.
bool is_same_datapath(Netlist model, const Netlist& netlist) {
  if (model.nodes.size() != netlist.nodes.size()) return false;
  for (std::size_t n = 0; n < model.nodes.size(); ++n) model.nodes[n].name = netlist.nodes[n].name;
  model.encoder.nan = netlist.encoder.nan;
  model.encoder.nan_rules = netlist.encoder.nan_rules;
  model.watched = netlist.watched;
  return model == netlist;
}

bool expands_to(const Unit& unit, const Netlist& netlist) {
  try {
    return is_same_datapath(expand(unit), netlist);
  } catch (const Error&) {
    return false;
  }
}

// How many consecutive lanes the node's inputs start with.
int first_run(const Node& node) {
  int run = 1;
  while (run < std::ssize(node.inputs) && node.inputs[run] == Tap{node.inputs[0].node, run}) ++run;
  return run;
}

// The grouped wiring ends in one aligner for c, after one for the merge unless it has one group.
void read_groups(const std::vector<const Node*>& aligners, Unit& unit) {
  unit.groups = std::max(static_cast<int>(aligners.size()) - 2, 1);
  unit.group_lanes = first_run(*aligners.front());
  unit.c_drop = std::get<Aligner>(aligners.back()->block).lanes.back().drop_beyond;
}

// The kernel has AMD's merge alone, and groups of evenly spaced lanes.
std::optional<FloatKernel> with_groups(FloatKernel kernel, const Unit& unit) {
  constexpr int kMergeBits = FloatKernel::kMergeBits;
  constexpr int kNeverDropped = 255;
  const auto groups = unit.lanes_of_groups();
  const std::vector<int>& first = groups.front();
  kernel.shape = FloatKernel::Shape::kGrouped;
  kernel.groups = static_cast<int>(groups.size());
  if (groups.back().empty()) return std::nullopt;
  kernel.group_step = groups.size() > 1 ? groups[1].front() : 0;
  kernel.lane_step = first.size() > 1 ? first[1] : 1;
  kernel.c_drop = std::min(unit.c_drop.value_or(kNeverDropped), kNeverDropped);
  if (unit.rounding != Rounding::kNearestEven || kernel.frac_bits != kFp32FracBits ||
      unit.exponent_floor || kernel.window > kMergeBits ||
      unit.n_fma > 1 << (31 - product_type(unit).int_bits - kMergeBits) ||
      kernel.groups > FloatKernel::kMostGroups) {
    return std::nullopt;
  }
  for (int group = 0; group < kernel.groups; ++group) {
    if (groups[group].size() != first.size()) return std::nullopt;
    for (int i = 0; i < std::ssize(first); ++i) {
      if (groups[group][i] != group * kernel.group_step + i * kernel.lane_step) return std::nullopt;
    }
  }
  return kernel;
}

// The datapath of a short kernel, around the netlist's own decoders and rules for the range.
Netlist short_datapath(const FloatKernel& kernel, const Netlist& netlist, std::optional<int> floor,
                       const Rounder& rounder) {
  using enum Rounding;
  constexpr int kWindow = FloatKernel::kMergeBits;
  NetlistBuilder builder;
  const auto decode_port = [&](Port port, int lanes) {
    return builder.decode(std::get<Decoder>(netlist.decoder_of(port)->block), lanes);
  };
  const auto sum = [&](Aligner aligner, const Taps& terms) {
    aligner.lanes.resize(terms.size(), {.kept_bits = kWindow});
    return builder.add("", {}, builder.align("", aligner, terms));
  };
  const Taps a = decode_port(Port::kA, kernel.lanes);
  const Taps b = decode_port(Port::kB, kernel.lanes);
  const Tap c = decode_port(Port::kC, 1).front();
  Taps terms = builder.multiply("", {}, a, b);
  Aligner with_c{std::vector<AlignerLane>(3, {.kept_bits = kWindow}), kTowardZero, floor};
  with_c.lanes[2].offset = -FloatKernel::kExtraBitsOfC;
  if (kernel.shape == FloatKernel::Shape::kHalves) {
    const auto middle = terms.begin() + kernel.lanes / 2;
    terms = {sum({.rounding = kDown}, {terms.begin(), middle}),
             sum({.rounding = kDown}, {middle, terms.end()})};
    with_c.rounding = kDown;
    with_c.lanes[2].drop_beyond = kWindow;
  } else {
    with_c.ones_complement = true;
    with_c.sign_lane = 2;
  }
  terms.push_back(c);
  Taps result = builder.round("", rounder, {sum(with_c, terms)});
  if (kernel.cut_bits > 0) {
    Rounder cut = std::get<Rounder>(netlist.nodes[netlist.result.node].block);
    cut.grid = grid_of(format_named("bf16"));
    cut.mode = kTowardZero;
    result = builder.round("", cut, result);
  }
  return builder.finish(netlist.encoder, result.front());
}

std::optional<FloatKernel> short_kernel_for(const Unit& unit, const Netlist& netlist) {
  const bool is_fp16 = unit.acc == format_named("fp16");
  const bool is_bf16 = unit.acc == format_named("bf16");
  const auto aligners = nodes_of<Aligner>(netlist);
  const auto rounders = nodes_of<Rounder>(netlist);
  const WireType product = product_type(unit);
  const Node* c = netlist.decoder_of(Port::kC);
  if (aligners.empty() || rounders.empty() || c == nullptr ||
      netlist.decoder_of(Port::kB) == nullptr ||
      !std::holds_alternative<Rounder>(netlist.nodes[netlist.result.node].block) ||
      !(is_fp16 || is_bf16 || unit.acc == format_named("fp32")) ||
      (unit.n_fma != 2 && unit.n_fma != 4 && unit.n_fma != 8) || product.width() > 24 ||
      product.int_bits > 2) {
    return std::nullopt;
  }
  const Grid grid = grid_of(format_named(is_fp16 ? "fp16" : "fp32"));
  const auto floor = std::get<Aligner>(aligners.back()->block).floor;
  const FloatKernel kernel{
      .lanes = unit.n_fma,
      .floor = std::max(floor.value_or(INT_MIN), FloatKernel::kShortFloor),
      .rounding = Rounding::kNearestEven,
      .frac_bits = grid.frac_bits,
      .min_exponent = grid.min_exponent,
      .max_exponent = grid.max_exponent,
      .groups = 2 * unit.k.value_or(unit.n_fma) <= unit.n_fma ? 1 : 2,
      .shape = unit.n_fma == 2 ? FloatKernel::Shape::kOnesComplement : FloatKernel::Shape::kHalves,
      .cut_bits = is_bf16 ? 16 : 0};
  // With fp32's range, the kernel takes no data that a flush or the floor could touch.
  const auto& own = std::get<Rounder>(rounders.front()->block);
  const Rounder rounder{.grid = grid,
                        .mode = kernel.rounding,
                        .overflow = own.overflow,
                        .flush = own.flush && !is_fp16,
                        .tininess = own.tininess};
  const int floor_of_c =
      is_fp16 ? grid.min_exponent - FloatKernel::kExtraBitsOfC : FloatKernel::kShortFloor;
  if (kernel.floor != floor_of_c || (is_fp16 && std::get<Decoder>(c->block).flush) ||
      !is_same_datapath(short_datapath(kernel, netlist, floor, rounder), netlist)) {
    return std::nullopt;
  }
  return kernel;
}

// One pass for each aligner but the last, which is c's. With an exact conversion before them it is
// the split wiring, and otherwise the fused one with c after the products.
bool read_passes(const Unit& given, const Netlist& netlist, Unit& unit) {
  const auto aligners = nodes_of<Aligner>(netlist);
  const auto rounders = nodes_of<Rounder>(netlist);
  unit.c_place = CPlace::kAfterProducts;
  unit.c_rounding = Rounding::kNearestEven;
  unit.rounding = std::get<Rounder>(rounders[rounders.size() - 2]->block).mode;
  if (rounders.size() == 2) return true;
  unit.wiring = Wiring::kSplit;
  unit.via = given.via;
  unit.groups = static_cast<int>(aligners.size()) - 1;
  unit.group_lanes = first_run(*aligners.front());
  const auto rules = operand_rules(given, netlist);
  const auto is_converted = [&](Port port) {
    return std::holds_alternative<Rounder>(netlist.nodes[rules->node(port)].block);
  };
  return rules && is_converted(Port::kA) && is_converted(Port::kB);
}

std::optional<FloatKernel> with_passes(FloatKernel kernel, const Unit& unit) {
  // With these, a sum of two values may be rounded to fp32 first.
  constexpr int kMostCoarseBits = 10;
  kernel.passes = unit.groups.value_or(1);
  kernel.pass_lanes = unit.group_lanes.value_or(unit.n_fma);
  kernel.lanes = unit.n_fma / kernel.passes;
  if (unit.n_fma % (kernel.passes * kernel.pass_lanes) != 0 ||
      kernel.frac_bits != unit.acc.frac_bits ||
      (kernel.frac_bits != kFp32FracBits && kernel.frac_bits > kMostCoarseBits)) {
    return std::nullopt;
  }
  return kernel;
}

bool has_narrow_window(const FloatKernel& kernel, const WireType& product) {
  constexpr int kLeastWindow = 8;  // or the carrier of the largest sum would overflow
  constexpr int kRoomInCarrier = 22;
  const int spare_bits = kRoomInCarrier - product.int_bits - kernel.window;
  return kernel.shape == FloatKernel::Shape::kFused && kernel.window >= kLeastWindow &&
         kernel.lanes % 4 == 0 && spare_bits > 0 && kernel.lanes < 1 << spare_bits;
}

// The fused, split and grouped wirings.
std::optional<FloatKernel> window_kernel_for(const Unit& given, const Netlist& netlist) {
  constexpr int kWidestWindow = 26;
  const auto aligners = nodes_of<Aligner>(netlist);
  if (aligners.empty()) return std::nullopt;
  const Tap sum = aligners.back()->inputs.front();
  const bool has_passes = aligners.size() > 1 && nodes_of<Rounder>(netlist).size() > 1 &&
                          std::holds_alternative<Rounder>(netlist.nodes[sum.node].block);
  const bool is_grouped = aligners.size() > 1 && !has_passes;
  auto plain = unit_for_kernel(is_grouped ? Wiring::kGrouped : Wiring::kFused, given, netlist);
  if (!plain || (has_passes && !read_passes(given, netlist, *plain))) return std::nullopt;
  Unit& unit = *plain;
  const int window = std::get<Aligner>(aligners.front()->block).frac_bits;
  unit.fraction_bits = window;
  unit.exponent_floor = std::get<Aligner>(aligners.front()->block).floor;
  if (is_grouped) read_groups(aligners, unit);
  if (window < 1 || window > kWidestWindow || unit.signed_zero ||
      unit.exponent_floor.value_or(0) > kHighestFloor) {
    return std::nullopt;
  }
  const WireType product = product_type(unit);
  const Grid grid = grid_of(unit.acc, unit.keep.value_or(unit.acc.frac_bits));
  const bool has_fp32_range = grid.min_exponent == -126 && grid.max_exponent == 127;
  const bool has_range_rules =
      unit.flush_inputs || unit.flush_products || unit.flush_outputs || unit.product_overflow;
  // A narrow grid is reached by rounding to odd in fp32 first, which needs two more bits.
  const bool is_fp32 = has_fp32_range && grid.frac_bits == 23;
  const bool is_narrow = grid.frac_bits >= 1 && grid.frac_bits <= 21 && grid.min_exponent >= -126 &&
                         grid.min_exponent <= 0 && grid.max_exponent > 0 &&
                         grid.max_exponent <= 127;
  const bool has_mode =
      unit.rounding == Rounding::kTowardZero || unit.rounding == Rounding::kNearestEven;
  if (unit.acc.precision() > 24 || product.width() > 24 || product.int_bits > 4 ||
      !(is_fp32 || is_narrow) || !has_mode || (has_range_rules && !has_fp32_range)) {
    return std::nullopt;
  }
  FloatKernel kernel{.lanes = unit.n_fma,
                     .window = window,
                     .floor = std::max(unit.exponent_floor.value_or(FloatKernel::kLowestFloor),
                                       FloatKernel::kLowestFloor),
                     .safe_lanes = std::min(1 << (31 - product.int_bits - window), kMostLanes),
                     .rounding = unit.rounding,
                     .frac_bits = grid.frac_bits,
                     .min_exponent = grid.min_exponent,
                     .max_exponent = grid.max_exponent};
  if (has_fp32_range && unit.rounding == Rounding::kTowardZero) {
    kernel.cut_bits = kFp32FracBits - grid.frac_bits;
  }
  auto chosen = is_grouped   ? with_groups(kernel, unit)
                : has_passes ? with_passes(kernel, unit)
                             : kernel;
  if (!chosen || !expands_to(unit, netlist)) return std::nullopt;
  chosen->has_narrow_window = has_narrow_window(*chosen, product);
  return chosen;
}

// The scaled4 wiring into fp32, if a group's scaled sum is exact in fp32 and the block's in fp64.
std::optional<FloatKernel> exact_groups_kernel_for(const Unit& given, const Netlist& netlist) {
  constexpr int kWidestWindow = 40;
  const auto aligners = nodes_of<Aligner>(netlist);
  auto plain = unit_for_kernel(Wiring::kScaled4, given, netlist);
  if (!plain || !given.scale || aligners.size() < 2) return std::nullopt;
  Unit& unit = *plain;
  const auto& last = std::get<Aligner>(aligners.back()->block);
  const int lanes = aligners.front()->lanes;
  unit.group_lanes = lanes;
  unit.fraction_bits = last.frac_bits;
  unit.exponent_floor = last.floor;
  const FloatKernel kernel{
      .lanes = unit.n_fma,
      .window = last.frac_bits,
      .floor = std::max(last.floor.value_or(FloatKernel::kLowestFloor), FloatKernel::kLowestFloor),
      .rounding = unit.rounding,
      .frac_bits = kFp32FracBits,
      .groups = unit.n_fma / lanes,
      .shape = FloatKernel::Shape::kExactGroups};
  if (unit.acc != format_named("fp32") || unit.keep != kFp32FracBits || unit.signed_zero ||
      (unit.rounding != Rounding::kTowardZero && unit.rounding != Rounding::kNearestEven) ||
      kernel.window < 1 || kernel.window > kWidestWindow || kernel.floor > kHighestFloor ||
      kernel.groups > FloatKernel::kMostGroups || kernel.lanes % 4 != 0 ||
      given.scale->lanes % lanes != 0 ||
      (unit.n_fma % given.scale->lanes != 0 && given.scale->lanes < unit.n_fma) ||
      last.lanes.front().input.width() > 24 || nodes_of<Adder>(netlist).empty() ||
      nodes_of<Adder>(netlist).back()->type.width() > 53 || !expands_to(unit, netlist)) {
    return std::nullopt;
  }
  return kernel;
}

std::optional<FloatKernel> integer_kernel_for(const Unit& given, const Netlist& netlist) {
  constexpr int kWidestProduct = 16;  // so that fp32 holds the sum of a whole strip
  const Unit unit{.wiring = Wiring::kInteger,
                  .a = given.a,
                  .b = given.b,
                  .acc = given.acc,
                  .n_fma = given.n_fma,
                  .saturate = netlist.encoder.saturate};
  const auto is_whole = [](const Format& format) {
    return format.is_integer() && format.frac_bits == 0;
  };
  const int width = unit.a.bits() + unit.b.bits();
  if (!is_whole(unit.a) || !is_whole(unit.b) || !is_whole(unit.acc) || !unit.acc.is_signed ||
      width > kWidestProduct || !expands_to(unit, netlist)) {
    return std::nullopt;
  }
  return FloatKernel{.lanes = unit.n_fma,
                     .safe_lanes = 1 << (24 - width),
                     .rounding = Rounding::kNearestEven,
                     .frac_bits = kFp32FracBits,
                     .max_exponent = unit.acc.bits() - 1,
                     .shape = FloatKernel::Shape::kInteger};
}

}  // namespace

std::optional<IeeeKernel> ieee_kernel_for(const Unit& given, const Netlist& netlist) {
  const auto rounders = nodes_of<Rounder>(netlist);
  auto plain =
      unit_for_kernel(rounders.size() > 1 ? Wiring::kPairwise : Wiring::kExact, given, netlist);
  if (!plain) return std::nullopt;
  Unit& unit = *plain;
  if (rounders.size() > 1) unit.flush_products = std::get<Rounder>(rounders.front()->block).flush;
  const Format fp32 = format_named("fp32");
  const Format fp64 = format_named("fp64");
  if ((unit.acc != fp32 && unit.acc != fp64) || unit.rounding != Rounding::kNearestEven ||
      unit.keep != unit.acc.frac_bits ||
      (unit.overflow != Overflow::kInfinity && unit.overflow != Overflow::kSatNone) ||
      !holds_finite_values_of(unit.acc, unit.c_format()) || (unit.c && unit.flush_inputs)) {
    return std::nullopt;
  }
  if (unit.wiring == Wiring::kPairwise && unit.acc == fp32 &&
      holds_finite_values_of(fp64, product_type(unit)) && expands_to(unit, netlist)) {
    return IeeeKernel{IeeeKernel::Shape::kTree32, unit.n_fma,         unit.flush_inputs,
                      unit.flush_products,        unit.flush_outputs, unit.signed_zero};
  }
  const bool is_plain_fma = unit.wiring == Wiring::kExact && unit.n_fma == 1 &&
                            !unit.flush_inputs && !unit.flush_products && !unit.flush_outputs &&
                            !unit.product_overflow;
  if (!is_plain_fma || !holds_finite_values_of(unit.acc, scaled_type(unit, Port::kA)) ||
      !holds_finite_values_of(unit.acc, scaled_type(unit, Port::kB)) ||
      !expands_to(unit, netlist)) {
    return std::nullopt;
  }
  return IeeeKernel{
      .shape = unit.acc == fp32 ? IeeeKernel::Shape::kFma32 : IeeeKernel::Shape::kFma64,
      .signed_zero = unit.signed_zero};
}

std::optional<FloatKernel> float_kernel_for(const Unit& given, const Netlist& netlist) {
  if (given.acc.is_integer()) return integer_kernel_for(given, netlist);
  const auto has_offset = [](const Node* node) {
    return std::get<Aligner>(node->block).lanes.back().offset != 0;
  };
  if (std::ranges::any_of(nodes_of<Aligner>(netlist), has_offset))
    return short_kernel_for(given, netlist);
  for (const auto kernel_for : {window_kernel_for, exact_groups_kernel_for, ieee_sums_kernel_for}) {
    if (auto kernel = kernel_for(given, netlist)) return kernel;
  }
  return std::nullopt;
}

}  // namespace mmalab
