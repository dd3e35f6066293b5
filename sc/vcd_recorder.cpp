#include "sc/vcd_recorder.h"

#include <unistd.h>

#include <utility>

#include "support/line_reader.h"
#include "support/output_file.h"

namespace mmalab::sc {

VcdRecorder::VcdRecorder(std::filesystem::path path, std::vector<Probe> probes)
    : path_(std::move(path)),
      scratch_(std::filesystem::temp_directory_path() / "mmalab-XXXXXX"),
      probes_(std::move(probes)) {
  std::string folder = scratch_.string();
  if (::mkdtemp(folder.data()) == nullptr) throw Error(folder, ": cannot create the folder");
  scratch_ = folder;
  file_ = sc_core::sc_create_vcd_trace_file((scratch_ / "trace").c_str());
  file_->set_time_unit(1, sc_core::SC_NS);
  for (const Probe& probe : probes_) {
    const sc_dt::sc_bv_base& bits = bits_.emplace_back(probe.width);
    const double& real = reals_.emplace_back();
    if (probe.radix == Radix::kReal) {
      sc_core::sc_trace(file_, real, probe.path());
    } else {
      sc_core::sc_trace(file_, bits, probe.path());
    }
  }
}

VcdRecorder::~VcdRecorder() {
  if (file_ != nullptr) sc_core::sc_close_vcd_trace_file(file_);
  std::error_code ignored;
  std::filesystem::remove_all(scratch_, ignored);
}

void VcdRecorder::record(int duration_ns) {
  do {
    sc_core::sc_start(sc_core::SC_ZERO_TIME);
  } while (sc_core::sc_pending_activity_at_current_time());
  for (std::size_t i = 0; i < probes_.size(); ++i) {
    const Wide value = probes_[i].read();
    reals_[i] = std::bit_cast<double>(low_word(value));
    for (int word = 0; word < bits_[i].size(); ++word) {
      bits_[i].set_word(word, static_cast<sc_dt::sc_digit>(value.limb(word / 2) >> word % 2 * 32));
    }
  }
  sc_core::sc_start(duration_ns, sc_core::SC_NS);
  now_ns_ += duration_ns;
}

// SystemC reports no failure to write, so its file is checked for its last time stamp and copied.
// The copy leaves out the date, so that equal runs give equal files.
void VcdRecorder::finish() {
  sc_core::sc_close_vcd_trace_file(std::exchange(file_, nullptr));
  LineReader lines((scratch_ / "trace.vcd").string());
  OutputFile output(path_);
  bool in_date = false;
  bool is_whole = false;
  while (const auto line = lines.next()) {
    const bool is_date = in_date || line->starts_with("$date");
    in_date = is_date && !line->starts_with("$end");
    if (!is_date) output.write(concat(*line, "\n"));
    is_whole |= *line == concat("#", now_ns_);
  }
  if (!is_whole) throw Error(scratch_.string(), ": the waveform was cut short; is the disk full?");
  output.commit();
}

std::string vcd_name(const Probe& probe) {
  const bool has_range = probe.radix != Radix::kReal && probe.width > 1;
  return concat("SystemC.", probe.path(), has_range ? concat("[", probe.width - 1, ":0]") : "");
}

}  // namespace mmalab::sc
