// From a user's arrays to GEMM problems: conversion, transposes and batches, as numpy.matmul.
#pragma once

#include "matrix/gemm/gemm.h"
#include "matrix/gemm/sides.h"

namespace mmalab {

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
  // As SideMaker's.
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
  Product() = default;

  void spread_over_batch(Array& array) const;
  void point_at(std::size_t batch, GemmProblem& target) const;
  // Makes the first product of a batch that has one B into all of them, if the strides allow.
  bool stack_batch(GemmProblem& target) const;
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
