// A product's arrays as the user gives them, their shapes, and the unit that suits them.
#pragma once

#include "matrix/arrays/conversion.h"
#include "model/designs/select.h"

namespace mmalab {

// How one operand's scales and factors are stored, or are to be chosen.
struct Scaling {
  std::string recipe;  // to quantise by; "none", or empty for the default
  // Scales or factors to quantise by, laid out as given ones are; for NVFP4 also its one factor.
  std::optional<Array> by;
  bool swizzled = false;    // the block scales are in NVIDIA's tiles of 128 x 4
  bool reciprocal = false;  // the factors that are given divide

  bool names_recipe() const { return !recipe.empty() && recipe != "none"; }
};

struct Operands {
  Array a;
  Array b;
  std::optional<Array> c;  // anything that broadcasts to D
  // Laid out as their operands, and transposed with them. Without block scales for a unit that
  // needs them, the operand is quantised. A factor with one axis runs along M, or along N.
  std::optional<Array> scale_a;
  std::optional<Array> scale_b;
  std::optional<Array> factor_a;
  std::optional<Array> factor_b;
  bool transpose_a = false;
  bool transpose_b = false;
  CastRule rule;              // for a and b; c is rounded to nearest even
  std::optional<Array> bias;  // anything that broadcasts to D
  // If set, only the elements of D at these indices will be asked for, and others may be wrong.
  std::shared_ptr<const std::vector<std::size_t>> wanted;
  Scaling scaling_a;
  Scaling scaling_b;
  UnitQuery usual;         // a, b and scale, where the user names none
  bool is_sparse = false;  // A is pruned, and the unit gets its stored products alone

  // RECIPE, or one for each operand with a comma between. A single one passes over an operand that
  // is quantised already.
  void set_recipes(std::string_view text);
};

// With the formats that a layer or a recipe implies, where it names none.
UnitQuery with_usual_formats(UnitQuery query, const Operands& operands);

// The query's unit. Where the query names no operand formats, the arrays' own are preferred.
NamedUnit unit_for_operands(const Design& design, UnitQuery query, const Operands& operands);

// D's shape. Throws Error if the operands do not go together.
Shape product_shape(const Operands& operands);

// The values of A or B, in some shape, without most of those that no wanted element needs.
Array wanted_part(const Operands& operands, bool is_b);

// The rows of A or the columns of B that the wanted elements need; none if leaving out the others
// would save little.
std::vector<std::size_t> wanted_lines(const Operands& operands, bool is_b);

// D's axes before the last two.
Shape batch_shape_of(const Operands& operands);

// With K last and at least two axes, for an array that is laid out as A or as B.
Array depth_last(Array array, const Operands& operands, bool is_b);

// Of an array with K last: M, or N.
inline std::size_t lines_of(const Array& array) {
  return array.shape[array.shape.size() - 2];
}

}  // namespace mmalab
