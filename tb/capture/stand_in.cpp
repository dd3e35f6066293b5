// A software Backend, for tests alone: its results are the model's and never origin=capture.
//
// It shares no formula with ../layout.cpp. That goes from an element to a register; this goes the
// way that the vendors document, from a lane's register to the element. Its arithmetic comes from
// datapaths/, by the instruction's spelling.
//
// MMALAB_STAND_IN holds KEY=VALUE words:
//   chip=90 or chip=0x942, built_for=89, toolkit=1204, arch=NAME (whose arithmetic; default: the
//   chip's) only=TEXT    what follows applies only to spellings that contain TEXT set.KNOB=V other
//   arithmetic fault=a|b|d|scale (that operand's lanes are swapped in pairs), error, crash or hang
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <map>

#include "capture/instruction.h"
#include "model/designs/catalog.h"
#include "model/designs/select.h"
#include "model/engine/ref.h"

namespace mmalab::capture {
namespace {

// Elements of `bits` bits each, in little-endian memory.
Code element_at(const std::uint32_t* words, int index, int bits) {
  Code code = 0;
  std::memcpy(&code, reinterpret_cast<const char*>(words) + index * bits / 8, (bits + 7) / 8);
  return low_bits(code >> (index * bits % 8), bits);
}

// The lines of A and of B of one job, with their scales, over all its steps.
struct Fragments {
  std::vector<std::vector<Code>> codes;
  std::vector<std::vector<Code>> scales;
};

class Emulation {
 public:
  Emulation(const std::string& spelling, const Unit& unit, std::string fault, Registers& registers)
      : unit_(unit), fault_(std::move(fault)), registers_(registers) {
    is_mfma_ =
        std::sscanf(spelling.c_str(), "__builtin_amdgcn_mfma_f32_%dx%dx%d", &m_, &n_, &k_) == 3;
    if (!is_mfma_) {
      const char* shape = spelling.c_str() + spelling.find("aligned.");
      std::sscanf(shape, "aligned.m%dn%dk%d", &m_, &n_, &k_);
    }
    b_depth_ = k_;
    if (spelling.find(".sp") != std::string::npos) k_ /= 2;
    is_wgmma_ = spelling.starts_with("wgmma");
    threads_ = is_mfma_ ? 64 : is_wgmma_ ? 128 : 32;
    bits_ = k_ == 64 ? 4 : unit.a.bits() < 8 ? 8 : unit.a.bits();
    const std::size_t issues = registers.jobs * registers.steps;
    if (registers.threads != threads_ || registers.a.size() != issues * m_ * k_ * bits_ / 32 ||
        registers.b.size() != issues * n_ * b_depth_ * bits_ / 32 ||
        registers.scales.size() != (unit.scale ? issues * 64 : 0) ||
        registers.acc.size() != registers.jobs * m_ * n_ * unit.acc.bits() / 32) {
      throw Error("the registers do not have the shape of ", spelling);
    }
  }

  void run() {
    const auto engine = make_ref_engine(unit_);
    for (std::size_t job = 0; job < registers_.jobs; ++job) {
      Fragments rows = empty_fragments(m_);
      Fragments columns = empty_fragments(n_);
      for (std::size_t step = 0; step < registers_.steps; ++step) {
        read_a(job * registers_.steps + step, step * k_, rows);
        read_b(job * registers_.steps + step, step * k_, columns);
        if (unit_.scale) read_scales(job * registers_.steps + step, rows, columns);
      }
      accumulate(job, rows, columns, *engine);
    }
  }

 private:
  Fragments empty_fragments(std::size_t count) const {
    return {{count, std::vector<Code>(registers_.steps * k_)}, {count, std::vector<Code>()}};
  }

  int lane_as_wired(int thread, const char* operand) const {
    return fault_ == operand ? thread ^ 1 : thread;
  }

  Code operand(const std::uint32_t* words, int index, const Format& format) const {
    const Code element = element_at(words, index, bits_);
    const int shift = format.name == "e2m1" && bits_ == 8 ? 2 : 0;
    const Code code = low_bits(element >> shift, format.bits());
    if (code << shift != element) throw Error("bits beside a narrow code are set");
    return code;
  }

  void read_a(std::size_t issue, std::size_t first_k, Fragments& rows) const {
    const std::uint32_t* words = &registers_.a[issue * m_ * k_ * bits_ / 32];
    const int held = m_ * k_ / threads_;
    const int per_register = std::max(32 / bits_, 1);
    for (int thread = 0; thread < threads_; ++thread) {
      const int lane = lane_as_wired(thread, "a");
      const int w = lane / 32, g = lane % 32 / 4, t = lane % 4;
      for (int i = 0; i < held; ++i) {
        const int r = i / per_register, e = i % per_register;
        const int row = is_mfma_ ? lane % 16 : 16 * w + g + 8 * (r % 2);
        const int k =
            is_mfma_ ? held * (lane / 16) + i : per_register * t + e + 4 * per_register * (r / 2);
        rows.codes.at(row).at(first_k + k) = operand(words, thread * held + i, unit_.a);
      }
    }
  }

  void read_b(std::size_t issue, std::size_t first_k, Fragments& columns) const {
    if (b_depth_ == k_) return read_all_b(issue, first_k, columns);
    Fragments whole{{columns.codes.size(), std::vector<Code>(b_depth_)}};
    read_all_b(issue, 0, whole);
    // A nibble has two indices into a group of four. Those of tf32 count halves of its values.
    for (int k = 0; k < k_; ++k) {
      const int index = bits_ == 32 ? 2 * k : k;
      const int place = 4 * (index / 2) + static_cast<int>(kSparseMetadata >> 2 * (index % 16) & 3);
      for (int column = 0; column < n_; ++column) {
        columns.codes[column][first_k + k] =
            whole.codes[column].at(bits_ == 32 ? place / 2 : place);
      }
    }
  }

  void read_all_b(std::size_t issue, std::size_t first_k, Fragments& columns) const {
    const std::uint32_t* words = &registers_.b[issue * n_ * b_depth_ * bits_ / 32];
    if (is_wgmma_) return read_shared_b(words, first_k, columns);
    const int held = n_ * b_depth_ / threads_;
    const int per_register = std::max(32 / bits_, 1);
    for (int thread = 0; thread < threads_; ++thread) {
      const int lane = lane_as_wired(thread, "b");
      for (int i = 0; i < held; ++i) {
        const int r = i / per_register, e = i % per_register;
        const int k = is_mfma_ ? held * (lane / 16) + i
                               : per_register * (lane % 4) + e + 4 * per_register * r;
        columns.codes.at(is_mfma_ ? lane % 16 : lane / 4).at(first_k + k) =
            operand(words, thread * held + i, unit_.b);
      }
    }
  }

  // Core matrices, each 8 columns of 16 bytes, as far apart as the kernels' descriptor says.
  void read_shared_b(const std::uint32_t* words, std::size_t first_k, Fragments& columns) const {
    const int leading_elements = static_cast<int>(kDescriptor >> 16 & 0x3fff) * 128 / bits_;
    const int per_row = 128 / bits_;
    for (int core = 0; core < b_depth_ / per_row; ++core) {
      for (int i = 0; i < 8 * per_row; ++i) {
        columns.codes[lane_as_wired(i / per_row, "b")][first_k + core * per_row + i % per_row] =
            operand(words, core * leading_elements + i, unit_.b);
      }
    }
  }

  void read_scales(std::size_t issue, Fragments& rows, Fragments& columns) const {
    const int blocks = k_ / unit_.scale.value_or(BlockScale{.lanes = k_}).lanes;
    for (int thread = 0; thread < 32; ++thread) {
      const int g = lane_as_wired(thread, "scale") / 4, t = lane_as_wired(thread, "scale") % 4;
      const std::uint32_t* words = &registers_.scales[issue * 64 + 2 * thread];
      for (int byte = 0; byte < blocks; ++byte) {
        if (t < 2) rows.scales[g + 8 * t].push_back(element_at(words, byte, 8));
        if (t == 0) columns.scales[g].push_back(element_at(words + 1, byte, 8));
      }
    }
  }

  std::pair<int, int> row_and_column(int lane, int i) const {
    if (is_mfma_) return {4 * (lane / 16) + i, lane % 16};
    // In packed fp16, i / 2 is the register and i % 2 the element, which comes to the same.
    return {16 * (lane / 32) + lane % 32 / 4 + 8 * (i / 2), 2 * (lane % 4) + i % 2};
  }

  void accumulate(std::size_t job, const Fragments& rows, const Fragments& columns,
                  Engine& engine) {
    const int bits = unit_.acc.bits();
    const int held = m_ * n_ / threads_;
    std::uint32_t* words = &registers_.acc[job * m_ * n_ * bits / 32];
    const std::vector<std::uint32_t> c(words, words + m_ * n_ * bits / 32);
    // Most rows of a wgmma are alike, being empty, so each column remembers its last result.
    std::vector<Dot> last(n_);
    std::vector<Code> last_d(n_);
    for (int index = 0; index < m_ * n_; ++index) {
      const auto [row, column] = row_and_column(index / held, index % held);
      Dot& dot = last[column];
      const Code addend = element_at(c.data(), index, bits);
      if (dot.a != rows.codes[row] || dot.scale_a != rows.scales[row] || dot.c != addend) {
        dot = {rows.codes[row], columns.codes[column], addend, rows.scales[row],
               columns.scales[column]};
        last_d[column] = engine.evaluate_one(dot);
      }
      const int place = lane_as_wired(index / held, "d") * held + index % held;
      std::memcpy(reinterpret_cast<char*>(words) + place * bits / 8, &last_d[column], bits / 8);
    }
  }

  Unit unit_;
  std::string fault_;
  Registers& registers_;
  bool is_mfma_ = false;
  bool is_wgmma_ = false;
  int m_ = 0;
  int n_ = 0;
  int k_ = 0;  // stored in A
  int b_depth_ = 0;
  int threads_ = 0;
  int bits_ = 0;
};

class StandIn : public Backend {
 public:
  explicit StandIn(std::string_view words) {
    for (auto word = take_word(words); !word.empty(); word = take_word(words)) {
      const Setting setting = parse_setting(word);
      wishes_[setting.knob] = setting.value;
      if (setting.knob.starts_with("set."))
        knobs_.push_back({setting.knob.substr(4), setting.value});
    }
    const std::string chip = wish("chip", "90");
    info_ = {"software stand-in", "none", "none", std::stoi(chip, nullptr, 0),
             std::stoi(wish("built_for", chip), nullptr, 0)};
    info_.toolkit_release = std::stoi(wish("toolkit", "1300"));
    design_ = load_design(wish("arch", arch_of(info_.chip)));
    for (const Instruction& instruction : usable_instructions(info_)) {
      spellings_[instruction.id] = instruction.spelling;
    }
  }

  const DeviceInfo& info() const override { return info_; }

  void run(const std::string& id, Registers& registers) override {
    const std::string& spelling = spellings_.at(id);
    const bool is_singled_out = spelling.find(wish("only", "")) != std::string::npos;
    const std::string fault = is_singled_out ? wish("fault", "") : "";
    if (fault == "error") throw Error("the stand-in was told to fail");
    if (fault == "crash") _exit(134);
    if (fault == "hang") pause();
    UnitQuery query{spelling};
    if (is_singled_out) query.settings = knobs_;
    // No design has the fp64 of a desktop card.
    const bool is_fp64 = spelling.find(".f64") != std::string::npos;
    const Unit unit = select_unit(is_fp64 ? load_design("a100") : design_, query).unit;
    Emulation(spelling, unit, fault, registers).run();
  }

  std::string multiply(LibraryProduct& product) override {
    const Unit unit =
        find_unit(load_design("a100"), {"", product.input, product.input, product.acc}).unit;
    const auto engine = make_ref_engine(unit);
    const int bytes = unit.a.bits() / 8;
    const int d_bytes = unit.acc.bits() / 8;
    Dot dot{std::vector<Code>(product.k), std::vector<Code>(product.k)};
    for (int i = 0; i < product.m * product.n; ++i) {
      for (int k = 0; k < product.k; ++k) {
        std::memcpy(&dot.a[k], &product.a[(i / product.n * product.k + k) * bytes], bytes);
        std::memcpy(&dot.b[k], &product.b[(k * product.n + i % product.n) * bytes], bytes);
      }
      const Code d = engine->run(dot);
      std::memcpy(&product.d[i * d_bytes], &d, d_bytes);
    }
    return "the model of an A100";
  }

 private:
  std::string wish(const std::string& key, const std::string& otherwise) const {
    return wishes_.contains(key) ? wishes_.at(key) : otherwise;
  }

  std::map<std::string, std::string> wishes_;
  std::vector<Setting> knobs_;
  DeviceInfo info_;
  Design design_;
  std::map<std::string, std::string> spellings_;
};

}  // namespace

std::unique_ptr<Backend> open_device(int) {
  const char* words = std::getenv("MMALAB_STAND_IN");
  return std::make_unique<StandIn>(words == nullptr ? "" : words);
}

}  // namespace mmalab::capture
