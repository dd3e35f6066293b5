#include "vectors/files/set_walker.h"

#include "vectors/files/vec_file.h"
#include "vectors/files/vector_files.h"

namespace mmalab {

bool SetWalker::walk(const std::string& file,
                     const std::function<void(const SetHeader&, VectorSource&)>& visit) {
  std::unique_ptr<VectorSource> source;
  for (bool is_whole = true;; is_whole = false) {
    bool is_in_set = false;
    try {
      if (!source) source = open_vector_file(file);
      for (; const auto header = source->next_set(); is_in_set = false) {
        is_in_set = true;
        visit(*header, *source);
      }
      return is_whole;
    } catch (const Error& error) {
      if (!keeps_going) throw;
      add_fault(error);
      if (!is_in_set && dynamic_cast<const BadHeader*>(&error) == nullptr) return false;
    }
  }
}

void SetWalker::add_fault(const Error& error) {
  if (!keeps_going) throw error;
  // A missing tool, for one, stops every set alike.
  if (faults.empty() || faults.back() != error.what()) faults.emplace_back(error.what());
}

void require_no_faults(const std::vector<std::string>& faults) {
  if (!faults.empty()) throw Error(join(faults, "\n"));
}

}  // namespace mmalab
