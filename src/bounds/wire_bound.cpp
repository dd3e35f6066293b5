#include "bounds/wire_bound.h"

#include <climits>

#include "model/blocks/value.h"

namespace mmalab {
namespace {

// The most that a mode changes a value, in units of the last place.
Upper rounding_unit(Rounding mode) {
  return power_of_two(mode == Rounding::kNearestEven || mode == Rounding::kNearestAway ? -1 : 0);
}

Real largest_of(const Format& format) {
  if (!format.is_integer()) return {format, largest_code(format)};
  return Real(format, format.is_signed ? format.sign_mask() : ~Code{0}).abs();
}

// The largest value of a two's complement number with so many bits above and below the point.
Real fixed_point_limit(int bits, int frac_bits) {
  return power_of_two(bits - 1 - frac_bits) - power_of_two(-frac_bits);
}

// `grows` unless the change is always toward zero.
void charge(WireBound& wire, const std::string& name, const Upper& absolute, bool grows) {
  wire.absolute.add(name, absolute);
  if (grows) wire.excess += absolute;
}

void charge(Monomial& monomial, const std::string& name, const Upper& relative, bool grows) {
  monomial.loss.add(name, relative);
  if (grows) monomial.growth += relative;
}

// Values below 2^limit become zero.
void flush_below(WireBound& wire, const std::string& name, int limit) {
  if (wire.monomials.empty() || wire.least >= limit) return;
  charge(wire, name, power_of_two(limit), false);
  wire.least = limit;
}

// Whether lane i has no bit below the window that another lane with the same scale sets.
bool fits_beside(const Aligner& aligner, const std::vector<WireBound>& inputs, std::size_t i,
                 std::size_t leader) {
  const auto& own = inputs[i].scaled;
  const auto& other = inputs[leader].scaled;
  return own && other && own->scale == other->scale &&
         own->lowest_bit >= other->top + aligner.lanes[leader].offset - aligner.lanes[i].kept_bits;
}

std::optional<ScaledRange> scaled_sum(const Aligner& aligner,
                                      const std::vector<WireBound>& inputs) {
  if (aligner.floor || aligner.fixed_point || aligner.ones_complement) return std::nullopt;
  std::optional<ScaledRange> total;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto& own = inputs[i].scaled;
    if (inputs[i].monomials.empty()) continue;
    if (!own || (total && total->scale != own->scale)) return std::nullopt;
    const ScaledRange others = total.value_or(ScaledRange{own->scale, INT_MIN, INT_MAX});
    total = {own->scale, std::max(others.top, own->top + aligner.lanes[i].offset),
             std::min(others.lowest_bit, own->lowest_bit)};
  }
  return total;
}

// The most that an aligner loses, over 2^E, while E <= top and lane `leader` gives it.
Upper alignment_loss(const Aligner& aligner, const std::vector<WireBound>& inputs, int top,
                     std::optional<std::size_t> leader) {
  constexpr int kAnyWidth = 64;
  // How many lanes lose up to 2^first, in a value of at most `second` bits.
  std::map<std::pair<int, int>, std::uint64_t> units;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const AlignerLane& lane = aligner.lanes[i];
    const WireBound& input = inputs[i];
    const bool is_there = !input.monomials.empty() &&
                          (aligner.fixed_point || input.type.min_exponent + lane.offset <= top);
    const bool is_cut = is_there && input.lowest_bit < top - lane.kept_bits &&
                        !(leader && fits_beside(aligner, inputs, i, *leader)) &&
                        (i != leader || input.type.frac_bits + lane.offset > lane.kept_bits);
    const bool is_inverted = aligner.ones_complement && static_cast<int>(i) != aligner.sign_lane;
    int most = INT_MIN;
    if (is_cut || is_inverted)
      most = rounding_unit(aligner.rounding).value().leading_exponent() - lane.kept_bits;
    const int gap = i == leader ? lane.offset : top - input.type.min_exponent;
    if (is_there && lane.drop_beyond && gap > *lane.drop_beyond) {
      most = std::max(most, input.type.int_bits - *lane.drop_beyond - 1);
    }
    // What is cut off toward zero, or dropped, is some of the lane's own bits.
    const bool is_own = aligner.rounding == Rounding::kTowardZero && !is_inverted;
    if (most != INT_MIN)
      ++units[{most, is_own ? std::min(input.type.width(), kAnyWidth) : kAnyWidth}];
  }
  Upper loss;
  for (const auto& [key, count] : units) {
    const Real whole = Real::of(count, key.first);
    loss += key.second < kAnyWidth ? whole - whole.times_power_of_two(-key.second) : whole;
  }
  return loss;
}

// Charges each monomial for what is lost when it leads. Returns the loss that no monomial answers
// for.
Upper charge_leads(const std::string& name, const Aligner& aligner, std::vector<WireBound>& inputs,
                   bool grows) {
  const int highest = aligner.output_type().max_exponent;
  const auto unled_loss = [&](int top, std::optional<std::size_t> leader) {
    return alignment_loss(aligner, inputs, top, leader) * Upper(power_of_two(top));
  };
  if (aligner.fixed_point) return unled_loss(0, {});
  Upper unled = aligner.floor ? unled_loss(*aligner.floor, {}) : Upper();
  const int floor = aligner.floor.value_or(INT_MIN);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    WireBound& input = inputs[i];
    const int offset = aligner.lanes[i].offset;
    const Upper lift = power_of_two(offset);
    if (input.unled_top) {
      *input.unled_top += offset;
      if (*input.unled_top > floor) unled.raise_to(unled_loss(*input.unled_top, i));
    }
    input.lead_excess = input.lead_excess * lift;
    if (!input.lead_excess.is_zero())
      unled.raise_to(alignment_loss(aligner, inputs, highest, i) * input.lead_excess);
    for (Monomial& monomial : input.monomials) {
      Upper most;
      for (Lead& lead : monomial.leads) {
        lead = {lead.weight * lift, lead.top + offset};
        if (lead.top > floor)
          most.raise_to(alignment_loss(aligner, inputs, lead.top, i) * lead.weight);
      }
      charge(monomial, name, most, grows);
    }
  }
  return unled;
}

// The weight of the lowest bit that can be set after alignment.
int lowest_aligned_bit(const Aligner& aligner, const std::vector<WireBound>& inputs) {
  const int least_exponent = aligner.output_type().min_exponent;
  int lowest = INT_MAX;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const AlignerLane& lane = aligner.lanes[i];
    if (aligner.ones_complement) lowest = std::min(lowest, least_exponent - lane.kept_bits);
    if (!inputs[i].monomials.empty())
      lowest = std::min(lowest, std::max(inputs[i].lowest_bit, least_exponent - lane.kept_bits));
  }
  return lowest;
}

Monomial product_of(const std::string& name, const Monomial& x, const Monomial& y) {
  Monomial product{x.lanes, x.least + y.least, x.growth * y.growth, y.loss};
  for (int port = 0; port < kPorts; ++port) {
    if (y.lanes[port] < 0) continue;
    if (x.lanes[port] >= 0)
      throw Error(name, " multiplies ", port_name(static_cast<Port>(port)), " by itself");
    product.lanes[port] = y.lanes[port];
  }
  product.loss.add(x.loss, y.growth);
  for (const Lead& of_x : x.leads) {
    for (const Lead& of_y : y.leads)
      product.leads.push_back({of_x.weight * of_y.weight, of_x.top + of_y.top});
  }
  return product;
}

// The partial products that the array lacks, all set, over 2^(the product's exponent).
Upper missing_partial_products(const Multiplier& block) {
  const Wide x = shift_left(Wide{1}, block.x.width()) - 1;
  const Wide y = shift_left(Wide{1}, block.y.width()) - 1;
  return Real::of(x * y - truncated_product(block, x, y), -block.raw_frac_bits());
}

}  // namespace

bool BlockBounds::is_term(const Monomial& monomial) const {
  const auto has = [&](Port port) { return monomial.lane(port) >= 0; };
  const auto& scale = unit_.scale;
  return has(Port::kC) || (has(Port::kA) && has(Port::kB) &&
                           (!scale || (has(Port::kScaleA) == scale->scales_a() &&
                                       has(Port::kScaleB) == scale->scales_b())));
}

bool BlockBounds::has_terms(const WireBound& wire) const {
  return std::ranges::all_of(wire.monomials, [&](const Monomial& each) { return is_term(each); });
}

// For an exponent that follows from the value. A subnormal term has underflowed, but a subnormal
// factor may be part of a large term, so its exponent is charged to it.
void BlockBounds::lead_by_value(WireBound& wire, bool has_subnormals) const {
  const int least_normal = wire.type.min_exponent;
  const bool may_be_subnormal = has_subnormals && wire.least < least_normal;
  const bool underflows = has_terms(wire);
  wire.lead_excess = wire.excess;
  wire.unled_top = may_be_subnormal && underflows ? std::optional(least_normal) : std::nullopt;
  for (Monomial& monomial : wire.monomials) {
    monomial.leads = {{monomial.growth, wire.type.max_exponent}};
    if (may_be_subnormal && !underflows)
      monomial.leads.push_back({power_of_two(least_normal - monomial.least), least_normal});
  }
}

// For fixed point, whose exponent is 0 as soon as one monomial is not zero.
void BlockBounds::lead_at_zero(WireBound& wire) const {
  const bool underflows = has_terms(wire);
  wire.lead_excess = {};
  wire.unled_top = underflows ? std::optional(0) : std::nullopt;
  for (Monomial& monomial : wire.monomials) {
    monomial.leads.clear();
    if (!underflows) monomial.leads.push_back({power_of_two(-monomial.least), 0});
  }
}

void BlockBounds::require_below(const std::string& name, const WireBound& wire, const Real& limit) {
  if (wire.monomials.empty() || !(limit < wire.largest.value())) return;
  if (!has_terms(wire))
    throw Error(name, " can overflow before the products are complete, however small they end");
  if (!headroom_.limit || limit < *headroom_.limit) headroom_.limit = limit;
  headroom_.excess.raise_to(wire.excess);
  for (const Monomial& monomial : wire.monomials) headroom_.growth.raise_to(monomial.growth);
}

WireBound BlockBounds::decode(const std::string& name, const Decoder& block, int lane,
                              bool is_normal) const {
  WireBound wire{.monomials = {{}}, .type = decoded_type(block.format)};
  wire.lowest_bit = wire.type.min_exponent - wire.type.frac_bits;
  const bool has_subnormals = block.format.is_integer() || (!is_normal && block.format.has_zero);
  wire.least = has_subnormals ? wire.lowest_bit : wire.type.min_exponent;
  wire.monomials.front().lane(block.port) = lane;
  wire.monomials.front().least = wire.least;
  return decode(name, block, std::move(wire));
}

WireBound BlockBounds::decode(const std::string& name, const Decoder& block,
                              WireBound stored) const {
  const int frac_bits = stored.type.frac_bits;  // a rounder may have kept fewer than the format has
  stored.type = decoded_type(block.format);
  stored.type.frac_bits = std::min(stored.type.frac_bits, frac_bits);
  stored.largest = largest_of(block.format);
  if (block.format.is_integer()) {
    lead_at_zero(stored);
    return stored;
  }
  if (block.flush) flush_below(stored, name, stored.type.min_exponent);
  lead_by_value(stored, true);
  return stored;
}

WireBound BlockBounds::multiply(const std::string& name, const Multiplier& block, WireBound x,
                                WireBound y) {
  WireBound product{.type = block.output_type()};
  if (x.monomials.empty() || y.monomials.empty()) return product;
  if (!y.excess.is_zero()) std::swap(x, y);
  if (!y.excess.is_zero())
    throw Error("both factors of ", name, " can have been rounded up from nearly nothing");
  for (const Monomial& of_x : x.monomials) {
    for (const Monomial& of_y : y.monomials)
      product.monomials.push_back(product_of(name, of_x, of_y));
  }
  product.absolute.add(x.absolute, y.largest);
  product.absolute.add(y.absolute, x.largest);
  product.excess = x.excess * y.largest;
  product.lead_excess = x.lead_excess * Upper(power_of_two(y.type.max_exponent));
  if (x.unled_top) product.unled_top = *x.unled_top + y.type.max_exponent;
  if (y.unled_top)
    product.unled_top =
        std::max(product.unled_top.value_or(INT_MIN), *y.unled_top + x.type.max_exponent);
  product.lowest_bit = x.lowest_bit + y.lowest_bit;
  product.least = block.is_truncated() ? product.lowest_bit : x.least + y.least;
  product.largest = x.largest * y.largest;

  for (const auto& [scale, value] : {std::tie(x, y), std::tie(y, x)}) {
    const Monomial& first = scale.monomials.front();
    if (block.normalise ||
        std::max({first.lane(Port::kA), first.lane(Port::kB), first.lane(Port::kC)}) >= 0)
      continue;
    product.scaled = {scale.tap, value.type.max_exponent, value.lowest_bit - scale.type.frac_bits};
  }

  if (block.is_truncated()) {
    const Upper missing = missing_partial_products(block);
    for (Monomial& monomial : product.monomials) {
      Upper weight;
      for (const Lead& lead : monomial.leads) weight.raise_to(lead.weight);
      charge(monomial, name, missing * weight, false);
    }
    const Upper unled = product.unled_top ? power_of_two(*product.unled_top) : Real();
    charge(product, name, missing * (unled + product.lead_excess), false);
  }
  if (const auto from = block.infinite_from)
    require_below(name, product, power_of_two(*from) - power_of_two(*from - 64));
  if (block.zero_below) flush_below(product, name, *block.zero_below);
  if (block.normalise) lead_by_value(product, false);
  return product;
}

WireBound BlockBounds::sum(const std::string& name, const Aligner& aligner, const Adder& adder,
                           std::vector<WireBound> inputs) {
  if (adder.wraps() && !aligner.fixed_point)
    throw Error("the sum after ", name,
                " has too few carry bits, so it can wrap on operands of any size");
  const bool grows = aligner.rounding != Rounding::kTowardZero || aligner.ones_complement;
  const WireType type = adder.output_type();
  const Upper most_lost = alignment_loss(aligner, inputs, type.max_exponent, {});
  const int lowest_bit = lowest_aligned_bit(aligner, inputs);
  const auto scaled = scaled_sum(aligner, inputs);
  const Upper unled = charge_leads(name, aligner, inputs, grows);

  WireBound total = exact_sum_of(std::move(inputs));
  total.type = type;
  total.scaled = scaled;
  if (total.monomials.empty()) return total;
  charge(total, name, unled, grows);
  if (grows) total.largest += most_lost * Upper(power_of_two(type.max_exponent));
  total.lowest_bit = total.least = lowest_bit;
  total.unled_top = std::max(total.unled_top, aligner.floor);
  if (aligner.fixed_point) lead_at_zero(total);
  if (adder.wraps())
    require_below(name, total, fixed_point_limit(adder.sum_bits(), type.frac_bits));
  return total;
}

WireBound BlockBounds::round(const std::string& name, const Rounder& block, WireBound wire) {
  const Grid& grid = block.grid;
  const Real top = Real::of(grid.max_significand, grid.max_exponent - grid.frac_bits);
  require_below(name, wire, top);
  const bool is_too_long = wire.type.width() > grid.frac_bits + 1;
  wire.type = grid.type();
  wire.scaled.reset();
  if (wire.monomials.empty()) return wire;

  const bool grows = block.mode != Rounding::kTowardZero;
  const int last_place = grid.min_exponent - grid.frac_bits;
  const Upper unit = rounding_unit(block.mode) * Upper(power_of_two(-grid.frac_bits));
  const Upper relative = is_too_long ? unit : Upper();
  const bool underflows = wire.lowest_bit < last_place && wire.least < grid.min_exponent;
  const Upper tiny = underflows ? unit * Upper(power_of_two(grid.min_exponent)) : Upper();
  for (Monomial& monomial : wire.monomials)
    charge(monomial, name, relative * monomial.growth, grows);
  charge(wire, name, relative * wire.excess + tiny, grows);
  if (grows) wire.largest += relative * wire.largest + tiny;
  if (block.flush) flush_below(wire, name, grid.min_exponent);
  wire.lowest_bit = std::max(wire.lowest_bit, last_place);
  wire.least = std::max(wire.least, last_place);
  lead_by_value(wire, true);
  return wire;
}

void BlockBounds::encode(const Encoder& block, const WireBound& wire) {
  const Format& format = block.format;
  if (format.is_integer())
    require_below("encode", wire, fixed_point_limit(format.bits(), format.frac_bits));
}

WireBound exact_sum_of(std::vector<WireBound> inputs) {
  WireBound total{.type = {.int_bits = kWidestWire}, .lowest_bit = INT_MAX};
  for (WireBound& input : inputs) {
    if (input.monomials.empty()) continue;
    std::ranges::move(input.monomials, std::back_inserter(total.monomials));
    total.absolute.add(input.absolute, power_of_two(0));
    total.excess += input.excess;
    total.lead_excess.raise_to(input.lead_excess);
    total.unled_top = std::max(total.unled_top, input.unled_top);
    total.lowest_bit = total.least = std::min(total.lowest_bit, input.lowest_bit);
    total.largest += input.largest;
  }
  return total;
}

void merge_monomials(WireBound& wire, const Monomial& into,
                     const std::function<bool(const Monomial&)>& takes) {
  if (std::ranges::none_of(wire.monomials, takes)) return;
  Monomial merged{.lanes = into.lanes, .least = INT_MAX, .growth = {}};
  Upper worst;
  std::map<int, Upper> weights;  // by top
  for (const Monomial& monomial : wire.monomials) {
    if (!takes(monomial)) continue;
    merged.least = std::min(merged.least, monomial.least);
    merged.growth.raise_to(monomial.growth);
    for (const Lead& lead : monomial.leads) weights[lead.top].raise_to(lead.weight);
    if (const Upper loss = monomial.loss.total(); worst < loss) {
      worst = loss;
      merged.loss = monomial.loss;
    }
  }
  for (const auto& [top, weight] : weights) merged.leads.push_back({weight, top});
  std::erase_if(wire.monomials, takes);
  wire.monomials.push_back(std::move(merged));
}

}  // namespace mmalab
