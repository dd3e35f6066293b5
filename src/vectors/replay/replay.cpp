#include "vectors/replay/replay.h"

#include "support/line_reader.h"
#include "vectors/files/set_walker.h"
#include "vectors/files/vector_files.h"
#include "vectors/replay/batches.h"

namespace mmalab {
namespace {

class Replay {
 public:
  explicit Replay(const ReplayPlan& plan)
      : plan_(plan), resolver_(plan.request), walker_{plan.keeps_going} {}

  ReplayResult run() && {
    for (const std::string& file : find_vector_files(plan_.paths)) run_file(file);
    result_.faults = walker_.faults;
    if (result_.vectors > 0) return std::move(result_);
    require_no_faults(result_.faults);
    for (const SetResult& set : result_.sets) {
      if (set.unit) continue;
      throw Error("no vector was replayed: every set was skipped, as ", set.header.place.text(),
                  ": ", set.skip_reason);
    }
    const UnitQuery& query = plan_.request.query;
    for (const std::string& name : {query.a, query.b, query.acc}) {
      if (!name.empty()) at_place({"no vector was replayed"}, [&] { format_named(name); });
    }
    throw Error("no vector was replayed: no set has the formats asked for");
  }

 private:
  void run_file(const std::string& file) {
    bool has_rows = false;
    const bool is_whole = walker_.walk(file, [&](const SetHeader& header, VectorSource& source) {
      has_rows |= resolver_.wants(header) ? run_set(header, source) > 0 : source.skip_row();
    });
    if (is_whole && !has_rows)
      walker_.add_fault(Error(input_name(file), ":1: the file has no vectors"));
  }

  // Returns the number of its rows.
  std::uint64_t run_set(const SetHeader& header, VectorSource& source) {
    SetResult& set = result_.sets.emplace_back(SetResult{.header = header, .has_fault = true});
    try {
      set.unit = resolver_.unit_for(header);
    } catch (const NoSuchUnit& error) {
      set.skip_reason = error.what();
    }
    if (set.unit) {
      compare_set(source, set.unit->unit, set);
    } else {
      while (source.skip_row()) ++set.vectors;
      ++result_.skipped_sets;
      result_.skipped_vectors += set.vectors;
    }
    set.has_fault = false;
    return set.vectors;
  }

  void compare_set(VectorSource& source, const Unit& unit, SetResult& set) {
    constexpr std::uint64_t kProgressStep = 4096;
    const auto engine = plan_.make_engine(unit);
    auto* cross_check = dynamic_cast<CrossCheckingEngine*>(engine.get());
    const std::string& file = set.header.place.file;
    evaluate_set(source, row_formats(unit), *engine, [&](const Row& row, Code d) {
      if (row.d.match == Expected::Match::kAbsent) {
        throw Error(file, ":", row.line, ": the row has no d to compare with; `mmalab eval` ",
                    "fills in a stimulus");
      }
      ++set.vectors;
      if (++result_.vectors % kProgressStep == 0 && plan_.on_progress) {
        plan_.on_progress(file, result_.vectors);
      }
      if (plan_.on_row) plan_.on_row(result_, row, d);
      const auto divergence = cross_check ? cross_check->take_divergence() : std::nullopt;
      if (row.d.is_met_by(unit.acc, d) && !divergence) return;
      ++set.mismatches;
      if (result_.mismatches++ < plan_.kept_mismatches) {
        set.first_mismatches.push_back({row, d, divergence});
      }
    });
  }

  const ReplayPlan& plan_;
  SetResolver resolver_;
  SetWalker walker_;
  ReplayResult result_;
};

}  // namespace

ReplayResult replay(const ReplayPlan& plan) {
  return Replay(plan).run();
}

}  // namespace mmalab
