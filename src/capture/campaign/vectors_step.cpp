// Hard and random dot products, compared with the model where they are made.
#include <cmath>
#include <map>

#include "capture/campaign/known_units.h"
#include "capture/campaign/row_file.h"
#include "capture/campaign/step.h"
#include "capture/dots.h"
#include "model/blocks/value.h"
#include "model/engine/ref.h"
#include "model/netlist/changes.h"
#include "vectors/stimulus/stimulus.h"

namespace mmalab::capture {
namespace {

constexpr std::uint64_t kVectorsPerPiece = 2048;
std::string text_of(const KnobChange& change) {
  return change.setting.text();
}

// A vector is telling if the device's result rules out one of these designs.
std::vector<KnobChange> rivals_of(const Unit& unit) {
  std::vector<KnobChange> rivals = neighbours_of(unit);
  std::erase_if(rivals, [&](const KnobChange& rival) {
    return knob_named(rival.setting.knob).is_alias ||
           rival.unit.n_fma > std::max(unit.n_fma, unit.k.value_or(kMostLanes));
  });
  // Where no floor is known, try that of the 16-bit units.
  if (!unit.exponent_floor && knob_named("exponent_floor").applies_to(unit.wiring)) {
    const Setting floor{"exponent_floor", unit.acc.name == "fp16" ? "-21" : "-133"};
    rivals.push_back({"", floor, with_knob(unit, floor.knob, floor.value)});
  }
  return rivals;
}

// A rival that nothing rules out costs as much as the model, so the search for one ends here.
constexpr std::uint64_t kVectorsSearched = 64 * kVectorsPerPiece;
// These make about 3 MB for the 56 instructions of an H100.
constexpr std::size_t kRowsPerReason = 20;
constexpr std::size_t kRowsWithoutModel = 400;
const std::string kSample = "sample";

// Rows by the reason for keeping them, and then by their index.
using TellingRows = std::map<std::string, std::map<std::uint64_t, std::string>>;

struct VectorsPiece {
  std::uint64_t mismatches = 0;
  std::uint64_t other_nans = 0;  // mismatches in which both results are NaN
  std::string mismatch_rows;
  TellingRows telling;
};

// What random numbers seldom give; any other result is just a sample.
std::string result_reason(const Format& format, Code d) {
  if (format.is_integer()) return kSample;
  const double value = to_double(format, d);
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return "infinity";
  if (value == 0) return d == 0 ? "+0" : "-0";
  return std::abs(value) < std::ldexp(1.0, format.min_exponent()) ? "subnormal" : kSample;
}

class VectorsStep {
 public:
  VectorsStep(Backend& device, const Instruction& instruction, const StepOptions& options)
      : device_(device),
        instruction_(instruction),
        options_(options),
        model_(known_unit(arch_of(device.info().chip), instruction)),
        aim_(model_ ? *model_ : guessed_unit(instruction)),
        rivals_(rivals_of(aim_)) {}

  StepResult run() {
    SetHeader header = result_header(device_.info(), instruction_);
    header.notes.emplace_back("stimulus_seed", concat(options_.seed));
    RowFile mismatches(options_.folder / (instruction_.id + ".mismatches.vec"), header);
    StepResult result{model_.has_value()};
    std::uint64_t other_nans = 0;
    result.results = in_rounds(
        options_, kVectorsPerPiece,
        [this](std::uint64_t first, std::uint64_t count) { return run_piece(first, count); },
        [&](const VectorsPiece& piece) {
          result.mismatches += piece.mismatches;
          other_nans += piece.other_nans;
          mismatches.write(piece.mismatch_rows);
          keep(piece.telling);
        });
    mismatches.commit();
    RowFile telling(options_.folder / (instruction_.id + ".telling.vec"), header);
    telling.write(telling_text());
    telling.commit();

    if (result.results < options_.count) {
      result.remarks.push_back(concat("out of time: ", options_.count, " vectors were asked for"));
    }
    if (other_nans > 0)
      result.remarks.push_back(concat(other_nans, " differ only in a NaN's bits"));
    if (model_) remark_on_rivals(result);
    return result;
  }

 private:
  static std::string reason_of(const KnobChange& rival) { return "not " + text_of(rival); }

  std::size_t quota(const std::string& reason) const {
    return !model_ && reason == kSample ? kRowsWithoutModel : kRowsPerReason;
  }

  // How many more rows of that reason are wanted.
  std::size_t room(const std::string& reason) const {
    const auto found = kept_.find(reason);
    return quota(reason) - (found == kept_.end() ? 0 : found->second.size());
  }

  // It runs on several threads at once, and so changes no member.
  VectorsPiece run_piece(std::uint64_t first, std::uint64_t count) const {
    std::vector<Dot> dots;
    for (std::uint64_t index = first; index < first + count; ++index) {
      // The generator favours one block, which for fp64 is one product; some must fill a chain.
      StimulusOptions stimulus{.seed = options_.seed};
      if (index % 8 == 7) stimulus.depth = 2 * instruction_.k;
      dots.push_back(stimulus_at(aim_, stimulus, index));
      pad_to_depth(instruction_, dots.back());
    }
    const std::vector<Code> d = run_dots(device_, instruction_, dots);
    std::vector<Code> expected(count);
    make_ref_engine(aim_)->evaluate(dots, expected);

    VectorsPiece piece;
    const RowFormats& formats = instruction_.formats;
    // Whether the reason has room for another row after this one.
    const auto offer = [&](const std::string& reason, std::size_t i) {
      auto& rows = piece.telling[reason];
      if (rows.size() < room(reason)) append_row(rows[first + i], formats, dots[i], d[i]);
      return rows.size() < room(reason);
    };
    for (std::size_t i = 0; i < count; ++i) {
      offer(result_reason(formats.d, d[i]), i);
      if (!model_ || d[i] == expected[i]) continue;
      ++piece.mismatches;
      const std::string remark = "the model gives " + to_hex(expected[i], formats.d.bits());
      piece.mismatch_rows += remarked_row(formats, dots[i], d[i], remark);
      // Payloads are the least known part of the model, and must not crowd out other differences.
      const bool is_other_nan =
          result_reason(formats.d, d[i]) == "NaN" && result_reason(formats.d, expected[i]) == "NaN";
      piece.other_nans += is_other_nan ? 1 : 0;
      offer(is_other_nan ? "another NaN" : "mismatch", i);
    }
    for (const KnobChange& rival : rivals_) {
      const std::string reason = reason_of(rival);
      if (first >= kVectorsSearched || room(reason) == 0) continue;
      const auto engine = make_ref_engine(rival.unit);
      for (std::size_t i = 0; i < count; ++i) {
        if (engine->run(dots[i]) != d[i] && !offer(reason, i)) break;
      }
    }
    return piece;
  }

  // The earliest rows win, so the number of threads changes nothing.
  void keep(const TellingRows& offered) {
    for (const auto& [reason, rows] : offered) {
      for (const auto& row : rows) {
        if (room(reason) > 0) kept_[reason].insert(row);
      }
    }
  }

  // Each row once, with all its reasons.
  std::string telling_text() const {
    std::map<std::uint64_t, std::string> lines;
    for (const auto& [reason, rows] : kept_) {
      for (const auto& [index, row] : rows) {
        std::string& line = lines[index];
        line += line.empty() ? concat(split(row, '\n').front(), "  # ", reason) : ", " + reason;
      }
    }
    std::string text;
    for (const auto& entry : lines) text += entry.second + "\n";
    return text;
  }

  void remark_on_rivals(StepResult& result) const {
    std::vector<std::string> ruled_out;
    std::vector<std::string> open;
    for (const KnobChange& rival : rivals_) {
      (kept_.contains(reason_of(rival)) ? ruled_out : open).push_back(text_of(rival));
    }
    if (!ruled_out.empty()) result.remarks.push_back("ruled out: " + join(ruled_out, " "));
    if (!open.empty()) {
      result.remarks.push_back(concat("fit the first ", std::min(result.results, kVectorsSearched),
                                      " vectors: ", join(open, " ")));
    }
  }

  Backend& device_;
  const Instruction& instruction_;
  const StepOptions& options_;
  std::optional<Unit> model_;
  Unit aim_;  // the model, or a guess
  std::vector<KnobChange> rivals_;
  TellingRows kept_;
};

}  // namespace

StepResult run_vectors(Backend& device, const Instruction& instruction,
                       const StepOptions& options) {
  return VectorsStep(device, instruction, options).run();
}

}  // namespace mmalab::capture
