// Block quantisation along an array's last axis.
//
// A scale format without a fraction (UE8M0) follows OCP MX: the scale is 2^(floor(log2 max|v|) -
// emax). One with a fraction (UE4M3) follows NVFP4, which adds an fp32 factor for the whole array.
// Each element is its value over its scales, rounded once and clamped. A block with an infinity or
// a NaN gets a NaN scale.
#pragma once

#include "matrix/arrays/conversion.h"
#include "model/netlist/unit.h"

namespace mmalab {

struct Quantised {
  Array elements;
  Array scales;                 // one for each started block of the last axis
  std::optional<Array> factor;  // an fp32 scalar, for NVFP4
  ConversionReport report;
  std::optional<Array> divisor;  // where a library keeps that, and the factor is its reciprocal
};

Quantised quantise(const Array& source, const Format& element, const BlockScale& scale,
                   CastRule rule = {}, const Heartbeat& heartbeat = nullptr);

}  // namespace mmalab
