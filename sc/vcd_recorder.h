#pragma once

#include <deque>
#include <filesystem>
#include <systemc>

#include "sc/probe.h"

namespace mmalab::sc {

// Records probes with SystemC's tracing. The file appears whole on finish(), or not at all. It
// must be made before the simulation starts.
class VcdRecorder {
 public:
  VcdRecorder(std::filesystem::path path, std::vector<Probe> probes);
  ~VcdRecorder();
  VcdRecorder(const VcdRecorder&) = delete;
  VcdRecorder& operator=(const VcdRecorder&) = delete;

  // Lets the signals settle, samples every probe, and holds the values for `duration_ns`.
  void record(int duration_ns);
  void finish();

 private:
  std::filesystem::path path_;
  std::filesystem::path scratch_;
  std::vector<Probe> probes_;
  // One of each for each probe; a deque keeps the addresses that the trace file holds.
  std::deque<sc_dt::sc_bv_base> bits_;
  std::deque<double> reals_;
  sc_core::sc_trace_file* file_ = nullptr;
  std::uint64_t now_ns_ = 0;
};

// The probe's name as a VCD reader shows it.
std::string vcd_name(const Probe& probe);

}  // namespace mmalab::sc
