// Both bounds of a question, with their witnesses, as `bound` and `conformance` give them.
#pragma once

#include "bounds/witness.h"
#include "cli/json_output.h"

namespace mmalab {

// One of the two numbers of a bound.
struct BoundFigure {
  std::string name;  // relative or absolute
  Losses losses;
  Witness witness;
  std::string row;      // the witness in a .vec file
  std::string command;  // that explains it
};

struct BoundReport {
  std::string key;  // all or normal
  std::string title;
  std::optional<int> safe_exponent;
  std::array<BoundFigure, 2> figures;

  std::string label_of(const BoundFigure& figure) const { return concat(key, "-", figure.name); }
};
using BoundReports = std::array<BoundReport, 2>;

// `unit_words` are the options that select the question's unit.
BoundReports bound_reports(BoundQuestion question, const std::string& unit_words);

std::string bounds_text(const BoundReports& reports, bool with_commands);
Json bounds_json(const std::string& label, const BoundQuestion& question,
                 const BoundReports& reports);

}  // namespace mmalab
