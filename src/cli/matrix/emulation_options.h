// The options of `gemm` that ask for a multi-word product or for Ozaki Scheme II.
#pragma once

#include "cli/command.h"
#include "matrix/emulation/emulated_product.h"

namespace mmalab {

struct EmulationOptions {
  int words = 0;
  std::string word_sum;
  std::string word_format;
  int moduli = 0;
  std::string scaling;

  // Neither method goes with the option `excluded`.
  void add_to(Command& command, std::optional<Option> excluded = std::nullopt);
  // Nothing for a plain product.
  std::optional<EmulationMethod> method(const Design& design) const;
  // The options again, each after a blank.
  std::string arguments() const;
};

// Such as "3 words".
std::string method_text(const EmulationMethod& method);

}  // namespace mmalab
