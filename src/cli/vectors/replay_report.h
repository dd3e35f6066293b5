// What `replay` prints.
#pragma once

#include "identify/cause/diagnosis.h"

namespace mmalab {

struct ReportContext {
  UnitRequest request;
  std::string engine;
  std::size_t shown_mismatches = 0;
  Causes causes;
  bool shrunk_all = false;
  bool engine_is_under_test = false;
  std::vector<std::string> wave_files;  // GTKWave save files
};

std::string replay_text(const ReplayResult& result, const ReportContext& context);
std::string replay_json(const ReplayResult& result, const ReportContext& context);

}  // namespace mmalab
