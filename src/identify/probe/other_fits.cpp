#include "identify/probe/other_fits.h"

#include "identify/probe/fit.h"
#include "model/designs/catalog.h"

namespace mmalab {
namespace {

class OtherFits {
 public:
  OtherFits(const Unit& design, const Observations& all, const Observations& sample,
            const OtherFitSearch& search)
      : design_(design), all_(all), sample_(sample), search_(search) {}

  void find(const std::vector<KnobFinding>& findings) {
    for (const NamedUnit& named : builtins_that_fit(search_.givens.formats, all_)) {
      if (named.unit.wiring != Wiring::kGraph) keep(named.unit);
    }
    const std::vector<Unit> starts = starting_designs(design_, design_.n_fma);
    for (const Unit& start : starts) climb(start, nullptr, search_.most_work / 2);
    for (const KnobFinding& finding : findings) challenge(finding);
  }

  void note_in(KnobFinding& finding) const {
    constexpr std::size_t kMostNamed = 4;
    if (finding.knob == "k" && search_.givens.k) return;
    std::vector<std::string> values;
    for (const Unit& fit : fits_) {
      const std::string value = knob_value(fit, finding.knob);
      std::erase_if(finding.rivals, [&](const Rival& rival) { return rival.value == value; });
      if (value == finding.value || std::ranges::count(values, value) > 0) continue;
      if (!is_listed(finding, fit, value)) values.push_back(value);
    }
    if (values.size() > kMostNamed) {
      values.resize(kMostNamed);
      values.emplace_back("...");
    }
    if (!values.empty()) finding.alike.push_back(join(values) + " (with other knobs changed)");
  }

 private:
  bool fits(const Unit& unit) const { return is_buildable(unit) && !all_.first_mismatch(unit); }

  void keep(const Unit& unit) {
    if (unit != design_ && std::ranges::count(fits_, unit) == 0) fits_.push_back(unit);
  }

  void climb(const Unit& start, const Knob* held, std::uint64_t most_work) {
    if (work_ > most_work) return;
    const Scored found = climb_from(search_.givens, sample_, start, held, search_.seed, work_);
    if (found.wrong == 0 && fits(found.unit)) keep(found.unit);
  }

  // A value that fails in the design may do in another fit, or once other knobs make up for it.
  void challenge(const KnobFinding& finding) {
    constexpr std::size_t kMostClimbs = 5;
    const Knob& knob = knob_named(finding.knob);
    const auto is_open = [&] {
      return !finding.alike.empty() || std::ranges::any_of(fits_, [&](const Unit& fit) {
        return knob_value(fit, knob.name) != finding.value;
      });
    };
    for (const Rival& rival : finding.rivals) {
      for (std::size_t i = 0; i < fits_.size() && !is_open(); ++i) {
        const Unit changed = with_knob(fits_[i], knob.name, knob.get(rival.unit));
        if (changed.wiring == fits_[i].wiring && fits(changed)) keep(changed);
      }
    }
    for (std::size_t i = 0; i < std::min(finding.rivals.size(), kMostClimbs) && !is_open(); ++i) {
      climb(finding.rivals[i].unit, &knob, search_.most_work);
    }
  }

  // Whether the finding has the value already, or is open and would gain nothing from it.
  bool is_listed(const KnobFinding& finding, const Unit& fit, const std::string& value) const {
    if (finding.alike.empty()) return false;
    if (finding.knob == "wiring") return std::ranges::count(finding.alike, value) > 0;
    return value == kAbsentKnob || finding.knob == "groups" ||
           fits(
               with_knob(design_, finding.knob,
                         finding.knob == "c_rounding" ? value : knob_named(finding.knob).get(fit)));
  }

  const Unit& design_;
  const Observations& all_;
  const Observations& sample_;
  const OtherFitSearch& search_;
  std::vector<Unit> fits_;
  std::uint64_t work_ = 0;
};

}  // namespace

std::vector<NamedUnit> builtins_that_fit(const RowFormats& formats, const Observations& observed,
                                         std::optional<int> k) {
  std::vector<NamedUnit> fitting;
  for (NamedUnit& named : builtin_units()) {
    if (row_formats(named.unit) != formats) continue;
    if (k) named.unit.k = k;
    if (is_buildable(named.unit) && !observed.first_mismatch(named.unit)) fitting.push_back(named);
  }
  return fitting;
}

void open_knobs_of_other_fits(const Unit& design, const Observations& all,
                              const Observations& sample, const OtherFitSearch& search,
                              std::vector<KnobFinding>& findings) {
  OtherFits others(design, all, sample, search);
  others.find(findings);
  for (KnobFinding& finding : findings) others.note_in(finding);
}

}  // namespace mmalab
