#pragma once

#include <gtest/gtest.h>

#include "sc/simulation.h"

namespace mmalab::sc {

// Each test elaborates in a kernel of its own.
class KernelTest : public testing::Test {
 protected:
  static void settle() { sc_core::sc_start(1, sc_core::SC_NS); }

  // The message of the SC_REPORT_ERROR that `action` ends in.
  template <typename Action>
  static std::string error_of(const Action& action) {
    try {
      action();
    } catch (const sc_core::sc_report& report) {
      return report.get_msg();
    }
    return "no error";
  }

 private:
  Simulation simulation_;
  Simulation::Scope scope_{simulation_};
};

}  // namespace mmalab::sc
