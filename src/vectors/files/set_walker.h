// Goes through the sets of vector files, where one that is unreadable need not hide the others.
#pragma once

#include <functional>

#include "vectors/files/vector_source.h"

namespace mmalab {

struct SetWalker {
  // An Error then ends only its set, or its file if no later set can be found, and joins `faults`.
  bool keeps_going = true;
  std::vector<std::string> faults;

  // Returns whether every set was visited to its end.
  bool walk(const std::string& file,
            const std::function<void(const SetHeader&, VectorSource& rows)>& visit);
  void add_fault(const Error& error);
};

// Throws one Error with a line for each fault, if there is any.
void require_no_faults(const std::vector<std::string>& faults);

}  // namespace mmalab
