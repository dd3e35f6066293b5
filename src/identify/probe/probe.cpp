#include "identify/probe/probe.h"

#include "identify/diff/difference.h"
#include "identify/diff/shrink.h"
#include "identify/probe/feature_tests.h"
#include "identify/probe/fit.h"
#include "identify/probe/other_fits.h"
#include "identify/probe/variations.h"

namespace mmalab {
namespace {

constexpr std::uint64_t kWorkPerFit = 150'000'000;
constexpr std::size_t kMostCounterExamples = 5;
// Of one batch's mismatches, as many are kept for the next fit.
constexpr std::size_t kMismatchesKept = 400;

void report_progress(const ProbeOptions& options, const std::string& text) {
  if (options.on_progress) options.on_progress(text);
}

// Sorts the observations, and notes what `nearest` gets wrong.
void note_failure(ProbeResult& result, const Unit& nearest, Observations& observations) {
  observations.sort_by_size(nearest);
  const std::vector<std::size_t> wrong = observations.mismatches(nearest);
  result.unit = nearest;
  result.compared = observations.size();
  result.wrong = wrong.size();
  result.counter_examples.clear();
  for (const std::size_t i : wrong) {
    if (result.counter_examples.size() == kMostCounterExamples) break;
    const bool is_repeat = std::ranges::any_of(result.counter_examples, [&](const auto& earlier) {
      return earlier.dot == observations.dots()[i];
    });
    if (!is_repeat) result.counter_examples.push_back(observations[i]);
  }
}

// The search knows only knobs, so a graph can be recognised but not found. Where a built-in unit
// with knobs fits too, the search says more.
std::vector<Unit> builtin_graphs_that_fit(const Givens& givens, const Observations& observed) {
  std::vector<Unit> graphs;
  for (const NamedUnit& named : builtins_that_fit(givens.formats, observed, givens.k)) {
    if (named.unit.wiring != Wiring::kGraph) return {};
    if (std::ranges::count(graphs, named.unit) == 0) graphs.push_back(named.unit);
  }
  return graphs;
}

ProbeResult recognised(ProbeResult result, const Unit& graph, Observations evidence) {
  result.fits = true;
  result.unit = graph;
  result.findings = {{"wiring", knob_value(graph, "wiring")},
                     {"n_fma", knob_value(graph, "n_fma")}};
  result.evidence = std::move(evidence);
  return result;
}

class Interrogation {
 public:
  Interrogation(const Device& device, const RowFormats& formats, const ProbeOptions& options)
      : device_(checked_for_repeats(device, formats)),
        givens_{formats},
        options_(options),
        design_(plain_unit(givens_)) {}

  ProbeResult run() {
    constexpr int kMostFailedFits = 4;
    constexpr int kMostFits = 40;
    report_progress(options_, "feature tests");
    known_ = ask(feature_tests(design_, options_.seed));
    for (const Unit& graph : builtin_graphs_that_fit(givens_, known_)) {
      design_ = graph;
      result_.checked = 0;
      if (passes_fresh(kFirstCheck, true) && passes_check())
        return recognised(result_, graph, std::move(known_));
    }
    for (int fits = 0, failed = 0; fits < kMostFits && failed < kMostFailedFits; ++fits) {
      report_progress(options_, concat("fitting a design to ", known_.size(), " vectors"));
      // Vectors aimed at a first near miss are worth more than a longer search without them.
      FitOptions fit{next_seed(), kWorkPerFit * options_.effort, std::nullopt, fits > 0};
      if (fits > 0) fit.start = failed > 0 ? known_fit().value_or(design_) : design_;
      const Scored found = fit_design(givens_, known_, fit);
      design_ = found.unit;
      result_.checked = 0;
      long_rows_ = {};
      const bool passes = passes_fresh(kFirstCheck, true);
      if (found.wrong > 0) {
        ++failed;
        if (options_.doubts_device && options_.doubts_device()) break;
      } else if (passes && survives_rivals(0) && survives_rivals(kHunt) && passes_check()) {
        result_.fits = true;
        result_.unit = design_;
        known_.add(long_rows_);
        survey_instruction_depth(design_, known_, false, result_.findings);
        result_.evidence = std::move(known_);
        return result_;
      }
    }
    shrink_mismatches();
    return result_;
  }

 private:
  static constexpr std::uint64_t kFirstCheck = 4000;
  static constexpr std::uint64_t kHunt = 6000;

  std::uint64_t next_seed() { return random_at(options_.seed, ++seeds_); }

  // A built-in unit that gives every answer so far, from which a stuck search can start again.
  std::optional<Unit> known_fit() const {
    for (const NamedUnit& named : builtins_that_fit(givens_.formats, known_, givens_.k)) {
      if (named.unit.wiring != Wiring::kGraph) return named.unit;
    }
    return std::nullopt;
  }

  Observations ask(std::vector<Question> questions) {
    std::vector<Dot> dots;
    dots.reserve(questions.size());
    for (Question& question : questions) {
      question.dot.position = 0;
      result_.largest_depth = std::max(result_.largest_depth, question.dot.a.size());
      dots.push_back(std::move(question.dot));
    }
    const std::vector<Code> d = device_(dots);
    result_.vectors += dots.size();
    ++result_.batches;
    Observations answers;
    for (std::size_t i = 0; i < dots.size(); ++i) {
      answers.add({std::move(dots[i]), {Expected::Match::kCode, d[i]}, questions[i].source});
    }
    return answers;
  }

  // The generator aims at what it is given, so it is also given designs that ours might really be.
  Unit target(RandomStream& random) const {
    Unit unit = design_;
    if (unit.wiring == Wiring::kGraph || !random.one_in(3)) return unit;
    if (random.one_in(2)) {
      unit.wiring = random.one_in(3) ? Wiring::kGrouped : Wiring::kFused;
      unit.fraction_bits = random.between(8, random.one_in(4) ? 128 : 40);
    }
    if (random.one_in(2)) unit.exponent_floor.reset();
    if (random.one_in(3)) unit.n_fma = std::min(2 * unit.n_fma, kMostLanes);
    if (random.one_in(16)) unit.n_fma = random.between(1, kMostLanes);
    if (is_buildable(unit)) return unit;
    unit.groups.reset();
    unit.group_lanes.reset();
    return is_buildable(unit) ? unit : design_;
  }

  bool passes_fresh(std::uint64_t count, bool keeps_all) {
    constexpr std::uint64_t kVectorsPerTarget = 8;
    const StimulusOptions stimulus{next_seed(), StimulusKind::kMix};
    RandomStream random(next_seed(), 0);
    std::vector<Question> questions;
    questions.reserve(count);
    Unit aim;
    for (std::uint64_t i = 0; i < count; ++i) {
      if (i % kVectorsPerTarget == 0) aim = target(random);
      questions.push_back({stimulus_at(aim, stimulus, i), "search"});
    }
    const Observations answers = ask(std::move(questions));
    const std::vector<std::size_t> wrong = answers.mismatches(design_);
    if (keeps_all) {
      known_.add(answers);
    } else {
      for (std::size_t i = 0; i < std::min(wrong.size(), kMismatchesKept); ++i) {
        known_.add(answers[wrong[i]]);
      }
      keep_long_rows(answers);
    }
    result_.checked += count;
    return wrong.empty();
  }

  void keep_long_rows(const Observations& answers) {
    constexpr std::size_t kMostKept = 400;
    for (std::size_t i = 0; i < answers.size() && long_rows_.size() < kMostKept; ++i) {
      if (answers.dots()[i].a.size() > kMostLanes) long_rows_.add(answers[i]);
    }
  }

  bool passes_check() {
    constexpr std::uint64_t kLargestBatch = 50'000;
    while (result_.checked < options_.check) {
      report_progress(options_, concat("checking the design: ", result_.checked, " of ",
                                       options_.check, " vectors"));
      if (!passes_fresh(std::min(kLargestBatch, options_.check - result_.checked), false)) {
        return false;
      }
    }
    return true;
  }

  // Asks the device, for each rival design, a small vector on which that differs from ours.
  // Variations of those vectors expose two wrong knobs that nearly make up for each other.
  bool survives_rivals(std::uint64_t hunt) {
    constexpr std::size_t kMostShrunk = 6;  // of one knob's rivals
    constexpr int kVariations = 120;
    report_progress(options_, "telling the design from its neighbours");
    known_.sort_by_size(design_);
    result_.hunted = hunt;
    result_.findings = survey_knobs(design_, known_, hunt, next_seed(),
                                    hunt > 0 ? Sweep::kBlockLength : Sweep::kNone);
    std::vector<Question> questions;
    std::vector<Dot> telling;
    for (KnobFinding& finding : result_.findings) {
      for (std::size_t i = 0; i < finding.rivals.size(); ++i) {
        Rival& rival = finding.rivals[i];
        if (i < kMostShrunk) {
          rival.dot = shrink_difference(design_, rival.unit, rival.dot);
          if (std::ranges::count(telling, rival.dot) == 0) telling.push_back(rival.dot);
        }
        questions.push_back({rival.dot, rival.observed ? rival.observed->source : "search"});
      }
    }
    if (questions.empty()) return true;
    RandomStream random(next_seed(), 0);
    for (const Dot& dot : telling) {
      for (int i = 0; i < kVariations; ++i) {
        questions.push_back({variation_of(design_, dot, random), "variation"});
      }
    }
    const Observations answers = ask(std::move(questions));
    std::size_t next = 0;
    for (KnobFinding& finding : result_.findings) {
      for (Rival& rival : finding.rivals) rival.observed = answers[next++];
    }
    known_.add(answers);
    return !answers.first_mismatch(design_);
  }

  void shrink_mismatches() {
    constexpr int kMostRounds = 24;
    report_progress(options_, "shrinking the counter-examples");
    note_failure(result_, design_, known_);
    std::vector<Dot> dots;
    for (const Observation& example : result_.counter_examples) dots.push_back(example.dot);
    Observations failures;
    for (const Observation& example : result_.counter_examples) failures.add(example);
    const auto still_fails = [&](std::span<const Dot> candidates) {
      std::vector<Question> questions;
      for (const Dot& dot : candidates) questions.push_back({dot, "shrunk"});
      const Observations answers = ask(std::move(questions));
      std::vector<bool> fails(answers.size());
      for (const std::size_t i : answers.mismatches(design_)) {
        fails[i] = true;
        failures.add(answers[i]);
      }
      return fails;
    };
    Observations shrunk;
    for (const Dot& dot : shrink(design_, dots, still_fails, kMostRounds)) {
      shrunk.add(failures[std::ranges::find(failures.dots(), dot) - failures.dots().begin()]);
    }
    ProbeResult smallest;
    note_failure(smallest, design_, shrunk);
    result_.counter_examples = smallest.counter_examples;
  }

  Device device_;
  Givens givens_;
  const ProbeOptions& options_;
  Unit design_;
  Observations known_;
  Observations long_rows_;  // of the check: they say most about k, and are slow to fit to
  ProbeResult result_;
  std::uint64_t seeds_ = 0;
};

}  // namespace

ProbeResult probe_device(const Device& device, const RowFormats& formats,
                         const ProbeOptions& options) {
  return Interrogation(device, formats, options).run();
}

ProbeResult probe_captures(const Givens& givens, Observations captures,
                           const ProbeOptions& options) {
  constexpr std::size_t kFirstSample = 5000;
  constexpr int kMostFits = 20;
  constexpr std::size_t kMostSweptProducts = 200'000;
  constexpr std::uint64_t kWorkForOtherFits = 30'000'000;
  ProbeResult result{.vectors = captures.size(), .largest_depth = captures.largest_depth()};
  if (const auto graphs = builtin_graphs_that_fit(givens, captures); !graphs.empty()) {
    return recognised(result, graphs.front(), std::move(captures));
  }
  Observations sample;
  for (std::size_t i = 0; i < captures.size(); i += (captures.size() - 1) / kFirstSample + 1) {
    sample.add(captures[i]);
  }
  FitOptions fit{options.seed, 3 * kWorkPerFit * options.effort};
  for (int fits = 0; fits < kMostFits && !result.fits; ++fits) {
    report_progress(options, concat("fitting a design to ", sample.size(), " vectors"));
    const Scored found = fit_design(givens, sample, fit);
    fit.start = result.unit = found.unit;
    if (found.wrong > 0) break;
    const std::vector<std::size_t> wrong = captures.mismatches(found.unit);
    result.fits = wrong.empty();
    for (std::size_t i = 0; i < std::min(wrong.size(), kMismatchesKept); ++i) {
      sample.add(captures[wrong[i]]);
    }
  }
  if (!result.fits) {
    note_failure(result, Unit(result.unit), captures);
    return result;
  }
  report_progress(options, "finding the knobs that the vectors leave open");
  captures.sort_by_size(result.unit);
  const bool are_few = captures.size() * result.largest_depth <= kMostSweptProducts;
  result.findings = survey_knobs(result.unit, captures, 0, options.seed,
                                 are_few ? Sweep::kAll : Sweep::kBlockLength);
  survey_instruction_depth(result.unit, captures, givens.k.has_value(), result.findings);
  open_knobs_of_other_fits(result.unit, captures, sample,
                           {givens, options.seed, kWorkForOtherFits * options.effort},
                           result.findings);
  result.evidence = std::move(captures);
  return result;
}

}  // namespace mmalab
