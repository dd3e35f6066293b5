// The schedules that a search tries on one datapath.
#pragma once

#include "matrix/gemm/product.h"
#include "matrix/verify/datapaths.h"

namespace mmalab {

struct Guess {
  Schedule schedule;
  std::vector<std::string> kernels;  // that its order of K and its epilogue were taken from
  int rarity = 0;
};

// Which orders of K are worth trying.
enum class Breadth { kLikeliest, kWithoutKernels, kAll, kEverySplit };

// Whether kEverySplit could find more than kAll, in a product that a library might split so finely.
bool invites_rare_splits(const Product& product, std::string_view settings);

// Schedules for D in `out`, or in the accumulator's format, that keep the user's `settings` and
// differ in their effect on `product`. The first
// reason for leaving a schedule out goes into `obstacle`, if that is empty.
std::vector<Guess> guesses_for(const Product& product, const SharedDatapath& datapath,
                               const std::optional<Format>& out, const std::string& settings,
                               Breadth breadth, std::string& obstacle);

}  // namespace mmalab
