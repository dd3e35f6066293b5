#include "identify/cause/diagnosis.h"

#include "identify/diff/difference.h"
#include "model/engine/ref.h"

namespace mmalab {

class Diagnosis::Shrinker {
 public:
  Shrinker(const SetHeader& header, const NamedUnit& named, const DiagnosisOptions& options)
      : unit_(named.unit), engine_(options.make_engine(unit_)) {
    stand_ins_.push_back({named.label(), make_ref_engine(unit_)});
    try {
      const NamedUnit own = SetResolver({}).unit_for(header);
      if (row_formats(own.unit) != row_formats(unit_)) return;
      stand_ins_.push_back({own.label(), make_ref_engine(own.unit)});
    } catch (const Error&) {
      return;  // the header names no unit, or one that is not here
    }
  }

  // Makes the group's example as small as it can be while it fails, with `symptom` if one is given.
  void shrink_example(MismatchGroup& group, std::optional<Symptom> symptom) const {
    Mismatch& example = group.example;
    const auto stand_in = std::ranges::find_if(stand_ins_, [&](const StandIn& model) {
      return example.row.d.is_met_by(unit_.acc, model.engine->evaluate_one(example.row.dot));
    });
    if (stand_in == stand_ins_.end()) return;

    const auto fails = [&](const Dot& dot, Code expected, Code computed) {
      return expected != computed &&
             (!symptom || symptom == symptom_of(unit_, dot, exactly(expected), computed));
    };
    const BatchTest test = [&](std::span<const Dot> dots) {
      const std::vector<Code> expected = results_of(*stand_in->engine, dots);
      const std::vector<Code> computed = results_of(*engine_, dots);
      std::vector<bool> holds;
      for (std::size_t i = 0; i < dots.size(); ++i) {
        holds.push_back(fails(dots[i], expected[i], computed[i]));
      }
      return holds;
    };
    const Dot small = shrink(unit_, {example.row.dot}, test).front();
    const Code expected = stand_in->engine->evaluate_one(small);
    const Code computed = engine_->evaluate_one(small);
    // RTL with state may fail only after certain other vectors.
    if (!fails(small, expected, computed)) return;
    example = {{small, exactly(expected), example.row.line}, computed};
    group.expected_from = stand_in->label;
  }

 private:
  struct StandIn {
    std::string label;
    std::unique_ptr<Engine> engine;
  };

  static Expected exactly(Code d) { return {Expected::Match::kCode, d}; }

  Unit unit_;
  std::unique_ptr<Engine> engine_;
  std::vector<StandIn> stand_ins_;
};

Diagnosis::Diagnosis(DiagnosisOptions options) : options_(std::move(options)) {}

Diagnosis::~Diagnosis() = default;

void Diagnosis::see(const ReplayResult& result, const Row& row, Code computed) {
  const SetResult& set = result.sets.back();
  if (!set.unit) return;
  const Unit& unit = set.unit->unit;
  if (const std::size_t index = result.sets.size() - 1; set_ != index) {
    set_ = index;
    shrinker_.reset();
    hint_.start_set(unit);
  }
  const bool is_mismatch = !row.d.is_met_by(unit.acc, computed);
  hint_.see(row.dot,
            options_.engine_is_under_test ? Expected{Expected::Match::kCode, computed} : row.d,
            is_mismatch);
  if (!is_mismatch) return;

  MismatchGroup one{1, result.sets.size() - 1, {row, computed}};
  if (options_.shrinks_all) {
    if (!shrinker_) shrinker_ = std::make_unique<Shrinker>(set.header, *set.unit, options_);
    shrinker_->shrink_example(one, std::nullopt);
  }
  add(unit, one);
}

void Diagnosis::add(const Unit& unit, MismatchGroup one) {
  const Row& row = one.example.row;
  const Symptom symptom = symptom_of(unit, row.dot, row.d, one.example.computed);
  const DotSize size = size_of(unit, row.dot);
  MismatchGroup& group = groups_[symptom];
  one.count += group.count++;
  if (one.count > 1 && size >= example_sizes_[symptom]) return;
  group = std::move(one);
  example_sizes_[symptom] = size;
}

Causes Diagnosis::finish(const ReplayResult& result) {
  for (auto& [symptom, group] : groups_) {
    const SetResult& set = result.sets[group.set];
    if (options_.shrinks_all || !options_.make_engine || !set.unit) continue;
    Shrinker(set.header, *set.unit, options_).shrink_example(group, symptom);
  }
  Causes causes{{groups_.begin(), groups_.end()}, hint_.settings(), hint_.matches_tried()};
  std::ranges::stable_sort(causes.groups, std::greater(),
                           [](const auto& x) { return x.second.count; });
  return causes;
}

}  // namespace mmalab
