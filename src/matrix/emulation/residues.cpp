#include "matrix/emulation/residues.h"

#include <cmath>

namespace mmalab {

void symmetric_residues(std::span<const double> integers, int modulus, std::span<int> residues) {
  const int high_weight = residue_of(std::int64_t{1} << 45, modulus);
  for (std::size_t k = 0; k < integers.size(); ++k) {
    const auto high = static_cast<std::int64_t>(integers[k] * 0x1p-45);
    const auto low = static_cast<std::int64_t>(integers[k] - static_cast<double>(high) * 0x1p45);
    residues[k] = residue_of(high * high_weight + low + modulus / 2, modulus) - modulus / 2;
  }
}

ResidueSystem::ResidueSystem(int count) {
  const auto moduli = std::span(kModuli).first(count);
  for (const int modulus : moduli) {
    Wide cofactor = 1;
    int rest = 1;
    for (const int other : moduli) {
      if (other == modulus) continue;
      cofactor = cofactor * other;
      rest = rest * other % modulus;
    }
    int inverse = 1;
    while (rest * inverse % modulus != 1) ++inverse;
    cofactors_.push_back(cofactor);
    inverses_.push_back(inverse);
    product_ = product_ * modulus;
    range_ *= modulus;
  }
}

double ResidueSystem::operand_bits() const {
  const double bits = (std::log2(range_ - 1) - 1) / 2;
  const auto nearest = static_cast<float>(bits);
  return nearest > bits ? std::nextafter(nearest, 0.0F) : nearest;
}

Term<Wide> ResidueSystem::recover(std::span<const std::uint8_t> residues) const {
  Wide sum = 0;
  for (std::size_t t = 0; t < cofactors_.size(); ++t) {
    sum += cofactors_[t] * (residues[t] * inverses_[t] % kModuli[t]);
    if (sum >= product_) sum -= product_;
  }
  const Wide complement = product_ - sum;
  const bool negative = complement < sum;
  return {Kind::kFinite, negative, sum != 0, 0, negative ? complement : sum};
}

}  // namespace mmalab
