// Checks a claimed D against a product, bit for bit.
#pragma once

#include "matrix/gemm/product.h"

namespace mmalab {

struct CheckOptions {
  std::optional<std::size_t> sample;  // that many elements, chosen by the seed, and not all
  std::uint64_t seed = 0;
  std::size_t most_listed = 10;
  GemmOptions gemm;
};

struct Difference {
  std::size_t flat = 0;               // the index in C order
  Code claimed = 0;                   // in Verdict::claimed_format
  Code expected = 0;                  // in Verdict::format
  std::optional<std::uint64_t> ulps;  // nothing unless both are finite
};

struct Verdict {
  Shape shape;
  Format format;
  Format claimed_format;  // the same, unless the claim holds values of another
  std::size_t checked = 0;
  std::size_t mismatches = 0;
  std::size_t nan_mismatches = 0;  // of those: NaN on both sides, with other bits
  std::uint64_t most_ulps = 0;
  double distance = 0;                  // the bits that are off, summed, to rank near misses
  std::vector<Difference> differences;  // the first in C order
};

// Throws Error unless the claim has D's shape, axes of length 1 and a printout's gaps aside, and
// has an element.
void require_claim_shape(const Array& claimed, const Shape& shape);

// A claim in a format narrower than the accumulator's shows that the kernel cast its result.
Schedule schedule_for_claim(Schedule schedule, const Unit& unit, const Array& claimed);

// Those of bf16 and fp16 that hold every value of a claim in a wider format.
std::vector<Format> narrower_formats_of(const Array& claimed);

// From the system's entropy, so that whoever made the claim could not know it.
std::uint64_t fresh_seed();

// `count` distinct indices below `total`, ascending. They are the same on every host.
std::vector<std::size_t> sample_of(std::size_t total, std::size_t count, std::uint64_t seed);

// Codes of D's format must be equal, NaNs included. Values of another format must be equal, with
// the sign of zero, and any NaN meets any other. Text meets any value that could be printed
// so, and the value of D's format that is nearest to it.
Verdict verify(const Product& product, const Array& claimed, const CheckOptions& options = {});
// The same at ascending indices.
Verdict verify_at(const Product& product, const Array& claimed, std::span<const std::size_t> flats,
                  const CheckOptions& options = {});

}  // namespace mmalab
