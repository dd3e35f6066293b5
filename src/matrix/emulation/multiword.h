// Multi-word products: each operand is split into words that a unit can take.
#pragma once

#include "matrix/gemm/gemm.h"

namespace mmalab {

inline constexpr int kMostWords = 64;

// How the products of words are added up. The first two pass one accumulator from product to
// product, so the weight of each goes into its word of A, where it can underflow. The last runs
// each from zero, and weights and adds the results in fp64, the smallest first.
enum class WordSum { kLargestFirst, kSmallestFirst, kSeparate };
inline constexpr std::array<Named<WordSum>, 3> kWordSumNames{{
    {"largest-first", WordSum::kLargestFirst},
    {"smallest-first", WordSum::kSmallestFirst},
    {"separate", WordSum::kSeparate},
}};

struct Multiword {
  int words = 2;
  Rounding rounding = Rounding::kNearestEven;  // of the split
  std::optional<WordSum> sum;                  // kLargestFirst, but kSeparate on an integer unit
  std::optional<Format> format;                // of the words, if narrower than the unit's operands
};

// A B, for matrices of fp64 codes, from words * (words + 1) / 2 products on the unit. Each of them
// follows the schedule, whose `out` alone applies to the whole: D is in that format, or else fp64.
Matrix multiword_gemm(const Matrix& a, const Matrix& b, const Multiword& method, const Unit& unit,
                      const Schedule& schedule = {}, const GemmOptions& options = {});

}  // namespace mmalab
