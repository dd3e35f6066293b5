// The steps by which a kernel orders K. docs/schedules.md defines each.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace mmalab {

// How the sums of a step's parts become one.
struct Addition {
  enum class Order { kAscending, kDescending, kTree, kHalve, kFold };

  Order order = Order::kAscending;
  std::vector<std::size_t> widths;  // of kFold

  bool operator==(const Addition&) const = default;
};

// A step turns a list of products into one or more. The steps after it act on each of those.
struct OrderStep {
  enum class Action { kDeal, kSpread, kRuns, kSplitDown, kSplitEven, kResidue, kPrefix, kPermute };

  Action action = Action::kDeal;
  std::vector<std::size_t> numbers;
  Addition addition;

  bool operator==(const OrderStep&) const = default;
};

// Such as "residue(64) deal(2,32) add(tree)", or "none". Throws Error for anything else.
std::vector<OrderStep> parse_steps(std::string_view text);
std::string steps_text(const std::vector<OrderStep>& steps);

// Values of k in the order of their use.
using Walk = std::vector<std::size_t>;
// In a walk: a product of zeros that the kernel inserts.
inline constexpr std::size_t kZeroProduct = ~std::size_t{0};

// `usual_length` is that of the longest list that the step is applied to. Some parts may be empty.
std::vector<Walk> apply_step(const OrderStep& step, const Walk& walk, std::size_t usual_length);

}  // namespace mmalab
