// What `replay` prints.
#pragma once

#include "vectors/replay/replay.h"

namespace mmalab {

struct ReportContext {
  UnitRequest request;
  std::string engine;
  std::size_t shown_mismatches = 0;
  std::vector<std::string> wave_files;  // GTKWave save files
};

std::string replay_text(const ReplayResult& result, const ReportContext& context);
std::string replay_json(const ReplayResult& result, const ReportContext& context);

}  // namespace mmalab
