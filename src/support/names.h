// The words that users write for an enumeration's values.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"

namespace mmalab {

template <typename Value>
struct Named {
  std::string_view name;
  Value value;
};

template <typename Table>
std::vector<std::string> names_in(const Table& table) {
  std::vector<std::string> names;
  names.reserve(table.size());
  for (const auto& entry : table) names.emplace_back(entry.name);
  return names;
}

template <typename Table, typename Value>
std::string name_in(const Table& table, const Value& value) {
  for (const auto& entry : table) {
    if (entry.value == value) return std::string(entry.name);
  }
  throw std::logic_error("a value without a name");
}

// Letter case is free. Throws an Error that lists the table's names.
template <typename Table>
auto value_in(const Table& table, std::string_view name) {
  const std::string lower = lower_case(name);
  for (const auto& entry : table) {
    if (entry.name == lower) return entry.value;
  }
  throw Error(quoted_text(name), " is not one of ", join(names_in(table)));
}

}  // namespace mmalab
