// A stream of vector sets, whatever the files look like.
#pragma once

#include <memory>

#include "model/engine/engine.h"
#include "vectors/files/set_header.h"

namespace mmalab {

// A row's d.
struct Expected {
  enum class Match { kAbsent, kCode, kAnyNan, kAnyZero, kInterval };

  Match match = Match::kAbsent;
  Code code = 0;  // an interval's least value,
  Code high = 0;  // and its largest; both are finite

  bool is_met_by(const Format& format, Code d) const;
  // `code`, or the end of an interval that is nearer to d.
  Code nearest_to(const Format& format, Code d) const;
  // As a vector file has it.
  std::string text(const Format& format) const;
};

struct Row {
  Dot dot;
  Expected d;
  std::uint64_t line = 0;  // in the file that the set's header names
};

class VectorSource {
 public:
  virtual ~VectorSource() = default;

  // Moves to the next set, past any rows left of this one. Nothing at the end.
  virtual std::optional<SetHeader> next_set() = 0;
  // Reads the set's next row into `row`, whose memory it reuses; false at the end of the set.
  virtual bool next_row(const RowFormats& formats, Row& row) = 0;
  // Passes over one row without reading its values; false at the end of the set.
  virtual bool skip_row() = 0;
};

}  // namespace mmalab
