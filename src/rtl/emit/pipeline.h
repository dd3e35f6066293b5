// Where a pipeline's registers stand: between instances, and after the last.
#pragma once

#include <functional>
#include <map>

#include "rtl/emit/structure.h"

namespace mmalab::rtl {

struct Pipeline {
  std::vector<int> depths;              // of each stage's logic; empty for a combinational module
  std::map<std::string, int> stage_of;  // the stage, from 0, that makes each signal

  int stages() const { return static_cast<int>(depths.size()); }
};

// Makes the deepest stage as shallow as it can be. Stages that are left over come last, and hold
// no logic.
Pipeline balanced_pipeline(const Netlist& netlist, int stages,
                           const std::function<int(const Cell&)>& depth_of);

// The registers of a pipeline, which give a signal to the later stages that read it.
class Delays {
 public:
  explicit Delays(const Pipeline& pipeline) : pipeline_(pipeline) {}

  // The expression as that stage sees it. The registers that this needs are noted.
  std::string seen_from(int stage, const std::string& expression);
  // Declares and clocks those noted for the signal, which has this type.
  std::string registers_text(const std::string& signal, const std::string& type) const;

 private:
  const Pipeline& pipeline_;
  std::map<std::string, int> last_stage_;
};

// The ports that a pipeline has beside the unit's own.
std::vector<CellPort> clocked_inputs(const Netlist& netlist);
std::vector<CellPort> clocked_outputs(const Netlist& netlist);

}  // namespace mmalab::rtl
