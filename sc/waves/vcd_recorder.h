#pragma once

#include <deque>
#include <filesystem>
#include <systemc>

#include "sc/waves/wave_signal.h"
#include "support/unfinished.h"

namespace mmalab::sc {

// GTKWave's own program makes an FST file from the VCD.
inline constexpr const char* kFstConverter = "vcd2fst";

// Records signals with SystemC's tracing. The file appears whole on finish(), or not at all. It
// must be made before the simulation starts.
class VcdRecorder {
 public:
  VcdRecorder(std::filesystem::path path, std::vector<WaveSignal> signals,
              WaveFormat format = WaveFormat::kVcd);
  ~VcdRecorder();
  VcdRecorder(const VcdRecorder&) = delete;
  VcdRecorder& operator=(const VcdRecorder&) = delete;

  // Lets the signals settle, samples every signal, and holds the values for `duration_ns`.
  void record(int duration_ns);
  std::uint64_t now_ns() const { return now_ns_; }
  void finish();

 private:
  void copy_without_date(const std::filesystem::path& target) const;

  WaveFormat format_;
  std::filesystem::path path_;
  ScratchFolder scratch_;
  std::vector<WaveSignal> signals_;
  // One of each for each signal; a deque keeps the addresses that the trace file holds.
  std::deque<sc_dt::sc_bv_base> bits_;
  std::deque<double> reals_;
  sc_core::sc_trace_file* file_ = nullptr;
  std::uint64_t now_ns_ = 0;
};

// The signal's name as a VCD reader shows it.
std::string vcd_name(const WaveSignal& signal);

}  // namespace mmalab::sc
