// One result, step by step, as text for a person. docs/replay.md shows how to read it.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "model/designs/design.h"
#include "vectors/files/vector_source.h"

namespace mmalab {

struct ExplainOptions {
  // The steps of a short chain are all shown. A long one gets a line for each block, and the steps
  // of the block with the largest error, unless these say otherwise.
  std::optional<std::size_t> block;
  bool all_blocks = false;
  Expected expected;  // a d to compare with
};

// Throws Error if the operands' shape does not suit the unit, or the block does not exist.
std::string explain_text(const NamedUnit& named, const Dot& dot,
                         const ExplainOptions& options = {});

// The operands are each unit's own, since formats may differ.
struct ExplainCase {
  NamedUnit named;
  Dot dot;
};

// A column for each unit: what it keeps of each product, its result, and its error.
std::string side_by_side_text(std::span<const ExplainCase> cases, const Expected& expected = {});

}  // namespace mmalab
