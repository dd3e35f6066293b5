// Emulated products of users' arrays, with the shapes, transposes and batches of Product.
#pragma once

#include <variant>

#include "matrix/emulation/multiword.h"
#include "matrix/emulation/ozaki.h"
#include "matrix/gemm/product.h"

namespace mmalab {

using EmulationMethod = std::variant<Multiword, Ozaki>;

// The query's unit. If it names no operand formats, Ozaki Scheme II takes int8, and words take the
// design's first choice, whatever the arrays hold.
NamedUnit unit_for_emulation(const Design& design, UnitQuery query, const EmulationMethod& method);

// D's format: schedule.out; or else fp32 if that holds the formats of A, B and C; or else fp64.
Format emulated_format(const Operands& operands, const Schedule& schedule);

struct EmulatedProduct {
  Array d;                   // in C order
  std::size_t failures = 0;  // as in OzakiResult
};

// alpha * A B + beta * C. Where there is more to do than A B, that is rounded to fp64, and the rest
// is one fused multiply-add in fp64. The operands' rounding is that of the split.
EmulatedProduct emulated_product(const Operands& operands, EmulationMethod method, const Unit& unit,
                                 const Schedule& schedule, const GemmOptions& options = {});

}  // namespace mmalab
