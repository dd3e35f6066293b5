#pragma once

#include <cstddef>
#include <vector>

namespace mmalab {

class KeptStrips;

// Rows of A or columns of B, wherever they lie: code k of line i is at starts[i] + k * stride.
struct Lines {
  std::vector<const std::byte*> starts;
  std::ptrdiff_t stride = 0;
  int bytes = 0;  // of a code: 1, 2, 4 or 8
};

struct OperandLines {
  Lines codes;
  Lines scales;                // none for a unit without scales
  KeptStrips* kept = nullptr;  // if their packed strips are to be used again

  std::size_t size() const { return codes.starts.size(); }
};

}  // namespace mmalab
