// A device's results, from a file that has the rows of the replay in the same order.
#pragma once

#include "vectors/files/vector_source.h"

namespace mmalab {

class RecordedResults {
 public:
  explicit RecordedResults(const std::string& path);

  // It gives the file's next d, and throws Error unless that row has the operands asked for. This
  // object outlives it.
  std::unique_ptr<Engine> engine_for(const Unit& unit);
  // Throws Error if the file has rows left.
  void require_end();

 private:
  class Player;

  Code next_result(const RowFormats& formats, const Dot& dot);

  std::string name_;
  std::unique_ptr<VectorSource> source_;
  std::optional<SetHeader> header_;
  Row row_;
  std::uint64_t rows_ = 0;
};

}  // namespace mmalab
