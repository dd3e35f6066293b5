// How a graph names the wires that a block reads, such as "product[2*i : 2*i+2], c".
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mmalab {

// What the letters in an index stand for.
struct IndexLetters {
  int n = 0;             // the products in one block
  std::optional<int> i;  // which repetition this is, in a block that repeats
};

// Integers, N and i with + - * /, where division rounds down. Throws Error for anything else.
int evaluate_index(std::string_view text, const IndexLetters& letters);

// The parts of `text` between the separators that stand outside brackets, trimmed.
std::vector<std::string_view> split_outside_brackets(std::string_view text, char separator);

// The NAME of NAME, NAME[LANE] or NAME[FIRST:END:STRIDE].
std::string_view block_named_by(std::string_view item);
// The lanes that such an item takes of a block that has `count`. Throws Error if one is not there.
std::vector<int> lanes_named_by(std::string_view item, int count, const IndexLetters& letters);

}  // namespace mmalab
