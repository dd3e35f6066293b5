#include "model/netlist/graph_parameters.h"

#include <algorithm>

#include "model/formats/rounding.h"

namespace mmalab {
namespace {

std::vector<GraphParameter> make_graph_parameters() {
  using Names = std::vector<std::string>;
  const Names multiplier{"multiply"};
  const Names aligner{"align", "sum"};
  const Names adder{"add", "sum"};
  const Names rounder{"round"};
  const Names truth{"false", "true"};
  constexpr int kMostBits = 8000;
  const std::pair bits(0, kMostBits);
  const std::pair exponents(-200000, 200000);
  return {
      {"multiply"},
      {"sum"},
      {"align"},
      {"add"},
      {"round"},
      {"running"},
      {"encode"},
      {"when_nan"},
      {"repeat", {"multiply", "sum", "align", "add", "round"}},
      {"order", {"sum"}, {"together", "chain", "neighbours", "halves"}, {}, "order of a sum"},
      {"start", {"running"}},
      {"x_bits", multiplier, {"all"}, std::pair(1, kMostBits), "bits of a factor"},
      {"y_bits", multiplier, {"all"}, std::pair(1, kMostBits), "bits of a factor"},
      {"dropped_columns", multiplier, {}, bits, "dropped columns"},
      {"normalise", multiplier, truth},
      {"infinite_from", multiplier, {"none"}, exponents},
      {"zero_below", multiplier, {"none"}, exponents},
      {"fixed_point", aligner, truth},
      {"fraction_bits", aligner, {"exact"}, bits, "F", true},
      {"offset", aligner, {}, std::pair(-kMostBits, kMostBits), "offset", true},
      {"drop_beyond", aligner, {"none"}, bits, "dropping", true},
      {"exponent_floor", aligner, {"none"}, exponents, "floor"},
      {"align_rounding",
       aligner,
       {"rz", "rd", "rne", "rna", "ru", "rto"},
       {},
       "alignment rounding"},
      {"complement", aligner, {}, {}, "one's complement"},
      {"carry_bits", adder, {"full"}, std::pair(0, 10)},
      {"integer_bits", adder, {"full"}, std::pair(1, kMostBits / 2), "integer bits"},
      {"cancels_negative", adder, truth, {}, "", false, true},
      {"to", {"round", "sum"}},
      {"keep", rounder, {"all"}, std::pair(0, 62), "bits kept"},
      {"unbounded", rounder, truth},
      {"rounding", rounder, names_in(kRoundingNames), {}, "a block's rounding", false, true},
      {"overflow", rounder, names_in(kOverflowNames), {}, "", false, true},
      {"flush", {"decode", "round"}, truth, {}, "a block's flushing", false, true},
      {"tininess", rounder, names_in(kTininessNames), {}, "tininess", false, true},
      {"signed_zero", rounder, truth, {}, "", false, true},
      {"opposite_infinities", {"when_nan"}, truth},
      {"code", {"when_nan"}},
  };
}

std::vector<std::string> parameters_where(const auto& is_wanted) {
  std::vector<std::string> names;
  for (const GraphParameter& parameter : graph_parameters()) {
    if (is_wanted(parameter)) names.push_back(parameter.name);
  }
  return names;
}

}  // namespace

bool GraphParameter::applies_to(const GraphBlock& block) const {
  return std::ranges::any_of(kinds, [&](const std::string& kind) {
    if (is_port_name(block.name)) return kind == "decode";
    return block.find(kind) != nullptr ||
           (kind == "round" && block.find("sum") != nullptr && block.find("to") != nullptr);
  });
}

std::string GraphParameter::checked(std::string_view value) const {
  std::string lower = lower_case(trim(value));
  std::ranges::replace_if(
      lower, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
  if (lower.empty()) throw Error("the value is empty");
  if (const auto code = parse_hex(lower); code && name == "code") {
    return "0x" + to_hex(*code, std::max(bit_length(*code), 1));
  }
  if (words.empty() && !numbers) return lower;
  std::vector<std::string> items;
  for (const std::string_view part : is_per_input ? split(lower, ',') : split(lower, '\n')) {
    const std::string_view item = trim(part);
    const auto number = parse_integer(item);
    if (number && numbers && *number >= numbers->first && *number <= numbers->second) {
      items.push_back(concat(*number));
    } else if (std::ranges::count(words, item) > 0) {
      items.emplace_back(item);
    } else if (numbers) {
      throw Error(quoted_text(item), " is not an integer from ", numbers->first, " to ",
                  numbers->second, words.empty() ? "" : ", or " + join(words));
    } else {
      throw Error(quoted_text(item), " is not one of ", join(words));
    }
  }
  return join(items, ",");
}

const std::vector<GraphParameter>& graph_parameters() {
  static const std::vector<GraphParameter> parameters = make_graph_parameters();
  return parameters;
}

const GraphParameter& parameter_of_key(std::string_view key) {
  const std::string name = lower_case(key.substr(key.find('.') + 1));
  const auto found = std::ranges::find(graph_parameters(), name, &GraphParameter::name);
  if (found != graph_parameters().end()) return *found;
  throw Error("unknown parameter ", quoted_text(name), "; those of blocks are ",
              join(names_in(graph_parameters())));
}

std::string kind_of(const GraphBlock& block) {
  const auto kinds = parameters_where([&](const GraphParameter& parameter) {
    return parameter.names_a_kind() && block.find(parameter.name) != nullptr;
  });
  const bool is_port = is_port_name(block.name);
  if (is_port && !kinds.empty()) throw Error("that is the name of an input; choose another");
  if (!is_port && kinds.size() != 1) {
    throw Error(
        "a block needs exactly one of ",
        join(parameters_where([](const GraphParameter& one) { return one.names_a_kind(); })));
  }
  for (const auto& entry : block.parameters) {
    const GraphParameter& parameter = parameter_of_key(entry.first);
    if (parameter.names_a_kind() || parameter.applies_to(block)) continue;
    const auto taken =
        parameters_where([&](const GraphParameter& one) { return one.applies_to(block); });
    const bool needs_to = block.find("sum") != nullptr && parameter.kinds.back() == "round";
    throw Error(parameter.name, " does not apply to ",
                needs_to ? "a sum without `to`" : "this kind of block", ", which takes ",
                taken.empty() ? "no parameter" : join(taken));
  }
  return is_port ? "decode" : kinds.front();
}

}  // namespace mmalab
