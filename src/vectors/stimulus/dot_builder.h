// Builds a dot product term by term. The caller says how large a term is; the builder finds a
// lane, the two factors and the scales, or comes as near as the formats allow.
//
// Never pass two draws as arguments of one call: their order would depend on the compiler.
#pragma once

#include "model/engine/engine.h"
#include "vectors/stimulus/codes.h"

namespace mmalab {

// About +-2^exponent. For a product, `exponent` is the sum of its factors' leading exponents.
struct TermSpec {
  int exponent = 0;
  bool negative = false;
  Pattern pattern = Pattern::kZeros;
};

// The exponents that a product can have, with its scales.
ExponentRange product_range(const Unit& unit);

class DotBuilder {
 public:
  // Starts with every operand +0. The arguments outlive the builder.
  DotBuilder(const Unit& unit, int depth, RandomStream& random);

  // Later terms take their lanes from this stretch alone.
  void confine(int first, int count);
  int free_lanes() const { return static_cast<int>(free_.size()); }
  bool has_c() const { return has_c_; }

  // Each returns false if it finds no place.
  bool add_product(const TermSpec& term);
  bool add_c(const TermSpec& term);
  // In c now and then, and whenever only c can be of that size.
  bool add(const TermSpec& term);
  // Two powers of two. Where one scale cannot span both, the larger is the sum of many products.
  void add_far_apart(const TermSpec& small, const TermSpec& large);
  // A term and its negative.
  bool add_cancelling_pair(const TermSpec& term);

  // floor(log2 |the sum of the products|); nothing if it is zero.
  std::optional<int> sum_exponent() const;
  // Sets c so that it cancels as much of the products' sum as it can hold.
  void cancel_with_c();
  // Sets c so that the total is a multiple of 2^exponent, if c can hold the difference.
  void round_off_with_c(int exponent);

  Dot& dot() { return dot_; }
  // Those of the dot's two lists of scales that the unit has.
  std::vector<std::vector<Code>*> scale_lists();

 private:
  // magnitude * 2^low_exponent.
  struct ExactSum {
    bool negative = false;
    Wide magnitude;
    int low_exponent = 0;
  };

  std::optional<int> take_lane(int exponent);
  void set_product(int lane, const TermSpec& term);
  void set_factors(const Format& x, const Format& y, const TermSpec& term, Code& x_code,
                   Code& y_code);
  // Chooses the lane's scales if they are open, to leave about `own_exponent` to a and b.
  int scale_exponent(int lane, const TermSpec& term, std::optional<int> own_exponent = {});
  ExactSum sum_of_products() const;
  void set_c(const ExactSum& value);

  const Unit& unit_;
  RandomStream& random_;
  Dot dot_;
  std::vector<int> free_;
  std::vector<std::optional<int>> scale_exponents_;  // of each pair of scales, once it is chosen
  bool has_c_ = false;
};

}  // namespace mmalab
