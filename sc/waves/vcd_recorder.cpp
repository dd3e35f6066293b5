#include "sc/waves/vcd_recorder.h"

#include <sysc/tracing/sc_tracing_ids.h>

#include <fstream>
#include <utility>

#include "support/line_reader.h"
#include "support/output_file.h"
#include "support/subprocess.h"

namespace mmalab::sc {

VcdRecorder::VcdRecorder(std::filesystem::path path, std::vector<WaveSignal> signals,
                         WaveFormat format)
    : format_(format),
      path_(std::move(path)),
      scratch_(std::filesystem::temp_directory_path() / "mmalab-waves"),
      signals_(std::move(signals)) {
  file_ = sc_core::sc_create_vcd_trace_file((scratch_.path() / "trace").c_str());
  // SystemC would announce the unit on standard output.
  using Reports = sc_core::sc_report_handler;
  const char* notice = sc_core::SC_ID_TRACING_TIMESCALE_UNIT_;
  const sc_core::sc_actions actions =
      Reports::set_actions(notice, sc_core::SC_INFO, sc_core::SC_DO_NOTHING);
  file_->set_time_unit(1, sc_core::SC_NS);
  Reports::set_actions(notice, sc_core::SC_INFO, actions);
  for (const WaveSignal& signal : signals_) {
    const sc_dt::sc_bv_base& bits = bits_.emplace_back(signal.width);
    const double& real = reals_.emplace_back();
    if (signal.radix == Radix::kReal) {
      sc_core::sc_trace(file_, real, signal.path());
    } else {
      sc_core::sc_trace(file_, bits, signal.path());
    }
  }
}

VcdRecorder::~VcdRecorder() {
  if (file_ != nullptr) sc_core::sc_close_vcd_trace_file(file_);
}

void VcdRecorder::record(int duration_ns) {
  // With nothing to run, sc_start would warn on standard output.
  while (sc_core::sc_get_status() == sc_core::SC_ELABORATION ||
         sc_core::sc_pending_activity_at_current_time()) {
    sc_core::sc_start(sc_core::SC_ZERO_TIME);
  }
  for (std::size_t i = 0; i < signals_.size(); ++i) {
    const Wide value = signals_[i].read();
    reals_[i] = std::bit_cast<double>(low_word(value));
    for (int word = 0; word < bits_[i].size(); ++word) {
      bits_[i].set_word(word, static_cast<sc_dt::sc_digit>(value.limb(word / 2) >> word % 2 * 32));
    }
  }
  sc_core::sc_start(duration_ns, sc_core::SC_NS);
  now_ns_ += duration_ns;
}

void VcdRecorder::finish() {
  sc_core::sc_close_vcd_trace_file(std::exchange(file_, nullptr));
  if (format_ == WaveFormat::kVcd) return copy_without_date(path_);

  copy_without_date(scratch_.path() / "whole.vcd");
  const ProcessResult result =
      run_process({kFstConverter, "whole.vcd", "whole.fst"}, {scratch_.path()});
  std::ifstream converted(scratch_.path() / "whole.fst", std::ios::binary);
  if (!result.succeeded() || !converted) {
    throw Error(path_.string(), ": ", kFstConverter, " ", result.ending(), ": ", trim(result.err));
  }
  write_file(path_, std::string(std::istreambuf_iterator<char>(converted), {}));
}

// SystemC reports no failure to write, so its file is checked for its last time stamp and copied.
// The copy leaves out the date, so that equal runs give equal files.
void VcdRecorder::copy_without_date(const std::filesystem::path& target) const {
  LineReader lines((scratch_.path() / "trace.vcd").string());
  OutputFile output(target);
  bool in_date = false;
  bool is_whole = false;
  while (const auto line = lines.next()) {
    const bool is_date = in_date || line->starts_with("$date");
    in_date = is_date && !line->starts_with("$end");
    if (!is_date) output.write(concat(*line, "\n"));
    is_whole |= *line == concat("#", now_ns_);
  }
  if (!is_whole)
    throw Error(scratch_.path().string(), ": the waveform was cut short; is the disk full?");
  output.commit();
}

std::string vcd_name(const WaveSignal& signal) {
  const bool has_range = signal.radix != Radix::kReal && signal.width > 1;
  return concat("SystemC.", signal.path(), has_range ? concat("[", signal.width - 1, ":0]") : "");
}

}  // namespace mmalab::sc
