// From a user's arrays to GEMM problems: conversion, transposes and batches, as numpy.matmul.
#pragma once

#include "matrix/arrays/conversion.h"
#include "matrix/gemm/gemm.h"
#include "model/designs/select.h"

namespace mmalab {

// How one operand's scales and factors are stored, or are to be chosen.
struct Scaling {
  std::string recipe;  // to quantise by; "none", or empty for the default
  // Scales or factors to quantise by, laid out as given ones are; for NVFP4 also its one factor.
  std::optional<Array> by;
  bool swizzled = false;    // the block scales are in NVIDIA's tiles of 128 x 4
  bool reciprocal = false;  // the factors that are given divide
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

class Product {
 public:
  // Converts the operands. Throws Error if anything does not fit.
  Product(const Operands& operands, const Unit& unit, const Schedule& schedule,
          const Heartbeat& heartbeat = nullptr);

  // The same, with a sparse A if the unit is a sparse form.
  Product(Operands operands, const NamedUnit& named, const Schedule& schedule,
          const Heartbeat& heartbeat = nullptr);

  // A product whose D was computed in some other way. It has no problem().
  static Product of_result(const Array& d, const Unit& unit, Schedule schedule);

  // The same operands for another schedule, and for a unit with the same formats but for `acc`.
  Product with(const Unit& unit, const Schedule& schedule) const;

  const Unit& unit() const { return unit_; }
  const Schedule& schedule() const { return schedule_; }
  const Shape& shape() const { return shape_; }
  bool is_sparse() const { return places_.has_value(); }
  // Of a sparse A, its stored part.
  std::size_t depth() const { return a_.elements.columns(); }
  const Format& d_format() const { return schedule_.out ? *schedule_.out : unit_.acc; }
  // One for each array whose format was not the unit's, or that has subnormals for it to flush.
  const std::vector<ConversionReport>& reports() const { return reports_; }

  // One product of the batch. It refers to this object's arrays.
  GemmProblem problem(std::size_t batch) const;
  // The batch and the element at an index of D in C order.
  std::pair<std::size_t, Element> locate(std::size_t flat) const;

  // D, in C order.
  Array run(const GemmOptions& options = {}) const;
  // The elements at ascending indices in C order.
  std::vector<Code> run_at(std::span<const std::size_t> flats,
                           const GemmOptions& options = {}) const;

 private:
  // A, or the transpose of B: K is the last axis of each.
  struct Side {
    Array elements;
    std::optional<Array> scales;
    std::optional<Array> factors;
  };

  Product() = default;

  Side prepare_side(const Operands& operands, bool is_b, const Heartbeat& heartbeat);
  void quantise_side(Side& side, const Operands& operands, bool is_b, const CastRule& rule,
                     const Heartbeat& heartbeat);
  Array converted(const Array& source, const Format& format, const CastRule& rule,
                  const Heartbeat& heartbeat);
  // The same for an array with K last, or for C, of which only those lines are needed.
  Array converted_lines(const Array& source, const std::vector<std::size_t>& lines,
                        const Format& format, const CastRule& rule, const Heartbeat& heartbeat);
  Array batched(const Array& array) const;
  void point_at(std::size_t batch, GemmProblem& target) const;
  // A batch of 1 x 1 results fills the SIMD lanes only side by side. False if the schedule needs
  // more.
  bool run_as_dots(ArrayBuilder& d, std::size_t batches, const GemmOptions& options) const;

  Unit unit_;
  Schedule schedule_;
  Shape shape_;
  Shape batch_shape_;
  Side a_;
  Side b_;
  std::optional<Array> c_;
  std::optional<Array> bias_;
  std::optional<Array> places_;
  std::optional<Array> result_;
  std::vector<ConversionReport> reports_;
};

}  // namespace mmalab
