// Binary numbers below one another, each bit in the column of its weight.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/formats/wide.h"

namespace mmalab {

// Weights are exponents: the bit of weight w is worth 2^w.
struct BitRow {
  bool negative = false;
  Wide bits;
  int lowest = 0;          // the weight of bit 0
  std::optional<int> cut;  // the least weight that the next step keeps; a bar follows it
};

struct BitPicture {
  std::vector<std::string> rows;
  std::string ruler;  // goes below the rows: the ^ of each 2^w points at its column
  bool has_gaps = false;
  bool is_clipped = false;
};

// The window reaches from weight `top` down to `bottom`. A : stands for columns in which every row
// repeats its digit, and a > for lost bits too far to the right. If the rows are too far apart even
// so, each is written alone with its own exponent, and the ruler is empty.
BitPicture draw_bits(const std::vector<BitRow>& rows, int top, int bottom);

}  // namespace mmalab
