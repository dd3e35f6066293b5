// What a text shows of an array: how many digits, and which elements.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/formats/format.h"

namespace mmalab {

// Programs drop trailing zeros, so it is the longest numbers that tell the precision of them all.
struct Printing {
  std::optional<int> decimals;  // the most; nothing if every number is written as an integer
  int significant = 0;          // the most
  // For each axis, how many elements stand before its "...", or 0. Empty if there is no "...".
  std::vector<std::size_t> gaps;
  std::optional<Format> type;      // that a printout names
  std::vector<std::size_t> shape;  // that a printout with "..." names, or empty

  // Takes account of one number's text.
  void see(std::string_view number);
  // Whether `value`, rounded to these digits, could have been printed as `shown`.
  bool could_show(double value, double shown) const;
  // Such as "at most 4 decimals and 6 significant digits".
  std::string digits_text() const;
};

}  // namespace mmalab
