// The residue number system of Ozaki Scheme II.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "model/formats/term.h"

namespace mmalab {

// Pairwise coprime, and small enough for their symmetric residues to fit int8.
inline constexpr std::array<int, 20> kModuli{256, 255, 253, 251, 247, 241, 239, 233, 229, 227,
                                             223, 217, 211, 199, 197, 193, 191, 181, 179, 173};

// In [0, modulus).
inline int residue_of(std::int64_t value, int modulus) {
  const auto rest = static_cast<int>(value % modulus);
  return rest < 0 ? rest + modulus : rest;
}

// The residues of integers below 2^90 in magnitude, in [-modulus / 2, modulus / 2).
void symmetric_residues(std::span<const double> integers, int modulus, std::span<int> residues);

// The first `count` moduli, whose product is P.
class ResidueSystem {
 public:
  explicit ResidueSystem(int count);

  // P, rounded.
  double range() const { return range_; }
  // L = log2(P - 1) / 2 - 1/2, rounded down to binary32: two factors of 2^L stay below P / 2.
  double operand_bits() const;
  // The integer in (-P/2, P/2] that has these residues, by the Chinese remainder theorem, exactly.
  Term<Wide> recover(std::span<const std::uint8_t> residues) const;

 private:
  Wide product_ = 1;
  double range_ = 1;
  std::vector<Wide> cofactors_;  // P over each modulus
  std::vector<int> inverses_;    // of each cofactor, to its modulus
};

}  // namespace mmalab
