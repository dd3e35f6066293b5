#include "matrix/kernels/steps.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "matrix/kernels/formula.h"
#include "support/counts.h"
#include "support/names.h"

namespace mmalab {
namespace {

using Action = OrderStep::Action;
using Order = Addition::Order;

// Steps allocate for their numbers, whatever K is.
constexpr std::size_t kLargestStepNumber = 1 << 16;
constexpr std::size_t kMostPermuted = 64;

struct StepForm {
  Action action;
  std::string_view usage;
  std::size_t fewest;  // numbers
  std::size_t most;
  bool cuts;
};

constexpr std::array<Named<StepForm>, 8> kStepForms{{
    {"deal", {Action::kDeal, "deal(LANES,STRIPE)", 2, 2, true}},
    {"spread", {Action::kSpread, "spread(LANES,LONGEST_STRIPE)", 2, 2, true}},
    {"runs", {Action::kRuns, "runs(LENGTH)", 1, 1, true}},
    {"split_down", {Action::kSplitDown, "split_down(PARTS,TILE)", 2, 2, true}},
    {"split_even", {Action::kSplitEven, "split_even(PARTS,TILE)", 2, 2, true}},
    {"residue", {Action::kResidue, "residue(TILE) or residue(TILE,FIRST)", 1, 2, false}},
    {"prefix", {Action::kPrefix, "prefix(TILE) or prefix(TILE,FIRST)", 1, 2, false}},
    {"permute", {Action::kPermute, "permute(STRIPE,0,2,1,...)", 3, kMostPermuted + 1, false}},
}};
constexpr std::array<Named<Order>, 4> kAdditionOrders{{{"ascending", Order::kAscending},
                                                       {"descending", Order::kDescending},
                                                       {"tree", Order::kTree},
                                                       {"halve", Order::kHalve}}};

const Named<StepForm>& form_of(Action action) {
  return *std::ranges::find(kStepForms, action, [](const auto& form) { return form.value.action; });
}

// Those after the first may be as small as `least_later`.
std::vector<std::size_t> step_numbers(const Formula& call, std::size_t least_later = 1) {
  std::vector<std::size_t> numbers;
  for (const Formula& argument : call.arguments) {
    const std::size_t least = numbers.empty() ? 1 : least_later;
    const auto number = parse_unsigned(argument.text());
    if (!number || *number < least || *number > kLargestStepNumber) {
      throw Error(quoted_text(argument.text()), " is not an integer from ", least, " to ",
                  kLargestStepNumber);
    }
    numbers.push_back(*number);
  }
  return numbers;
}

Addition parse_addition(const Formula& call) {
  if (call.arguments.empty()) throw Error("it needs an order, such as add(tree)");
  if (call.arguments.size() > 1 || parse_unsigned(call.arguments.front().name)) {
    return {Order::kFold, step_numbers(call)};
  }
  return {value_in(kAdditionOrders, call.arguments.front().text())};
}

OrderStep parse_step(const Formula& call) {
  const StepForm form = value_in(kStepForms, call.name);
  const auto numbers = step_numbers(call, form.action == Action::kPermute ? 0 : 1);
  if (numbers.size() < form.fewest || numbers.size() > form.most) throw Error("write ", form.usage);
  if (form.action == Action::kPermute) {
    std::vector<std::size_t> places(numbers.size() - 1);
    std::iota(places.begin(), places.end(), 0);
    if (!std::is_permutation(places.begin(), places.end(), numbers.begin() + 1)) {
      throw Error("it must name each of the stripes 0 to ", places.back(), " once");
    }
  } else if (!form.cuts && numbers.back() > numbers.front()) {
    throw Error("the first tile cannot hold more than a tile");
  }
  return {form.action, numbers};
}

std::string call_text(std::string_view name, const std::vector<std::size_t>& numbers) {
  std::vector<std::string> parts;
  parts.reserve(numbers.size());
  for (const std::size_t number : numbers) parts.push_back(concat(number));
  return concat(name, "(", join(parts, ","), ")");
}

std::vector<Walk> dealt(const Walk& walk, std::size_t lanes, std::size_t stripe) {
  std::vector<Walk> parts(lanes);
  for (std::size_t i = 0; i < walk.size(); ++i) parts[i / stripe % lanes].push_back(walk[i]);
  return parts;
}

// Consecutive parts, of which the last takes the rest. None is empty.
template <typename LengthOf>
std::vector<Walk> consecutive(const Walk& walk, std::size_t most, const LengthOf& length_of) {
  std::vector<Walk> parts;
  for (std::size_t part = 0, first = 0; first < walk.size(); ++part) {
    const std::size_t left = walk.size() - first;
    const std::size_t length = part + 1 == most ? left : std::min(length_of(part), left);
    if (length > 0) parts.emplace_back(walk.data() + first, walk.data() + first + length);
    first += length;
  }
  return parts;
}

Walk with_first_tile_filled(Walk walk, const OrderStep& step) {
  const std::size_t tile = step.numbers.front();
  const std::size_t first = step.numbers.size() > 1 ? step.numbers.back() : walk.size() % tile;
  const std::size_t place = step.action == Action::kPrefix ? 0 : std::min(first, walk.size());
  walk.insert(walk.begin() + place, (tile - first) % tile, kZeroProduct);
  return walk;
}

Walk permuted(const Walk& walk, const std::vector<std::size_t>& numbers) {
  const std::size_t stripe = numbers.front();
  Walk result;
  for (std::size_t tile = 0; tile < walk.size(); tile = result.size()) {
    for (std::size_t i = 0; i < stripe * (numbers.size() - 1); ++i) {
      const std::size_t from = tile + numbers[1 + i / stripe] * stripe + i % stripe;
      result.push_back(from < walk.size() ? walk[from] : kZeroProduct);
    }
  }
  return result;
}

}  // namespace

std::vector<OrderStep> parse_steps(std::string_view text) {
  std::vector<OrderStep> steps;
  if (lower_case(trim(text)) == "none") return steps;
  bool may_add = false;
  for (const Formula& call : parse_formulas(text)) {
    at_place({call.text()}, [&] {
      if (call.name != "add") {
        steps.push_back(parse_step(call));
      } else if (may_add) {
        steps.back().addition = parse_addition(call);
      } else {
        throw Error("it must follow a step that makes parts, such as deal");
      }
      may_add = call.name != "add" && form_of(steps.back().action).value.cuts;
    });
  }
  return steps;
}

std::string steps_text(const std::vector<OrderStep>& steps) {
  std::vector<std::string> words;
  for (const OrderStep& step : steps) {
    words.push_back(call_text(form_of(step.action).name, step.numbers));
    const auto& [order, widths] = step.addition;
    if (order == Order::kFold) {
      words.push_back(call_text("add", widths));
    } else if (order != Order::kAscending) {
      words.push_back(concat("add(", name_in(kAdditionOrders, order), ")"));
    }
  }
  return words.empty() ? "none" : join(words, " ");
}

std::vector<Walk> apply_step(const OrderStep& step, const Walk& walk, std::size_t usual_length) {
  const std::size_t count = step.numbers.front();
  const std::size_t size = step.numbers.back();
  switch (step.action) {
    case Action::kDeal:
      return dealt(walk, count, size);
    case Action::kSpread:
      return dealt(walk, count, std::min(size, parts_in(usual_length, count)));
    case Action::kRuns:
      return consecutive(walk, 0, [&](std::size_t) { return size; });
    case Action::kSplitDown:
      return consecutive(walk, count,
                         [&](std::size_t) { return walk.size() / size / count * size; });
    case Action::kSplitEven:
      return consecutive(walk, count, [&](std::size_t part) {
        const std::size_t tiles = parts_in(walk.size(), size);
        return (tiles / count + (part < tiles % count ? 1 : 0)) * size;
      });
    case Action::kPermute:
      return {permuted(walk, step.numbers)};
    default:
      return {with_first_tile_filled(walk, step)};
  }
}

}  // namespace mmalab
