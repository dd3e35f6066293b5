// What is sure of one wire for all operands, and what each block does to that. docs/bounds.md has
// the derivation, in the same words.
#pragma once

#include <functional>

#include "bounds/upper.h"
#include "model/netlist/netlist.h"

namespace mmalab {

// One way in which a wire's exponent e can come about: e <= top, and 2^e is at most the sum of
// weight * |monomial| over the wire's monomials, plus its lead_excess.
struct Lead {
  Upper weight;
  int top = 0;
};

// A product of inputs, such as a[3] * b[3]. The wire's ideal value is the sum of its monomials.
struct Monomial {
  std::array<int, kPorts> lanes{-1, -1, -1, -1, -1};  // of each port among its factors
  int least = 0;                                      // it is 0, or at least 2^this in size
  Upper growth = power_of_two(0);
  Losses loss;
  std::vector<Lead> leads;

  int& lane(Port port) { return lanes[static_cast<int>(port)]; }
  int lane(Port port) const { return lanes[static_cast<int>(port)]; }
};

// A wire that has a block scale as a factor, where s is that scale's exponent. Wires that share a
// scale lie closer together than their ranges say.
struct ScaledRange {
  Tap scale;
  int top = 0;         // its exponent is at most s + this
  int lowest_bit = 0;  // it is a multiple of 2^(s + this)
};

// With sums over the monomials m, of which a wire that is always zero has none:
//   |wire - ideal| <= sum(loss * |m|) + absolute
//   |wire|         <= sum(growth * |m|) + excess
struct WireBound {
  std::vector<Monomial> monomials;
  Losses absolute;
  Upper excess;
  Upper lead_excess;
  std::optional<int> unled_top;  // an exponent up to this needs no lead: a floor, or an underflow
  WireType type;
  int lowest_bit = 0;  // the wire is a multiple of 2^this,
  int least = 0;       // and 0 or at least 2^this in size
  Upper largest;
  Tap tap;  // where it is, in its own block
  std::optional<ScaledRange> scaled;
};

// Nothing overflows while growth * (|c| + sum |a b|) + excess <= limit.
struct Headroom {
  std::optional<Real> limit;
  Upper growth;
  Upper excess;
};

// Each function throws Error for what it cannot bound. `name` is the block's.
class BlockBounds {
 public:
  explicit BlockBounds(const Unit& unit) : unit_(unit) {}

  WireBound decode(const std::string& name, const Decoder& block, int lane, bool is_normal) const;
  // For a code that an encoder made of `stored`.
  WireBound decode(const std::string& name, const Decoder& block, WireBound stored) const;
  WireBound multiply(const std::string& name, const Multiplier& block, WireBound x, WireBound y);
  WireBound sum(const std::string& name, const Aligner& aligner, const Adder& adder,
                std::vector<WireBound> inputs);
  WireBound round(const std::string& name, const Rounder& block, WireBound wire);
  void encode(const Encoder& block, const WireBound& wire);

  // Whether the monomial is c, or a product with all its scales.
  bool is_term(const Monomial& monomial) const;
  const Headroom& headroom() const { return headroom_; }

 private:
  bool has_terms(const WireBound& wire) const;
  void lead_by_value(WireBound& wire, bool has_subnormals) const;
  void lead_at_zero(WireBound& wire) const;
  void require_below(const std::string& name, const WireBound& wire, const Real& limit);

  const Unit& unit_;
  Headroom headroom_;
};

// The exact sum, whose exponent is not known.
WireBound exact_sum_of(std::vector<WireBound> inputs);

// One monomial, with the lanes of `into`, in place of all those that `takes` is true for.
void merge_monomials(WireBound& wire, const Monomial& into,
                     const std::function<bool(const Monomial&)>& takes);

}  // namespace mmalab
