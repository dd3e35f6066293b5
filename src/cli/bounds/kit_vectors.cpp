#include "cli/bounds/kit_vectors.h"

#include "bounds/witness.h"
#include "cli/console.h"
#include "fast/fast.h"
#include "identify/diff/difference.h"
#include "model/engine/chain.h"
#include "model/engine/ref.h"
#include "model/netlist/changes.h"
#include "model/netlist/graph_parameters.h"
#include "vectors/stimulus/codes.h"

namespace mmalab {
namespace {

Code range_end(const Format& format, bool negative) {
  return code_near(format, negative, finite_range(format).high, ~Code{0});
}

std::vector<Code> corner_codes(const Format& format) {
  std::vector<Code> codes;
  for (const bool negative : {false, true}) {
    codes.insert(codes.end(), {zero_code(format, negative), code_near(format, negative, 0),
                               code_near(format, negative, finite_range(format).low),
                               range_end(format, negative)});
  }
  return codes;
}

// Blocks whose lanes are all alike, at the ends of each range. Drawn vectors seldom are.
std::vector<Dot> corner_vectors(const Unit& unit) {
  std::vector<Dot> dots;
  Dot dot = zero_dot(unit, block_depth(unit));
  for (const Code scale : unit.scale ? corner_codes(unit.scale->format) : std::vector<Code>{0}) {
    std::ranges::fill(dot.scale_a, scale);
    std::ranges::fill(dot.scale_b, scale);
    for (const Code a : corner_codes(unit.a)) {
      std::ranges::fill(dot.a, a);
      for (const Code b : corner_codes(unit.b)) {
        std::ranges::fill(dot.b, b);
        for (const Code c : corner_codes(unit.c_format())) dots.emplace_back(dot).c = c;
      }
    }
  }
  return dots;
}

// A number of bits that the unit leaves unlimited, with a word such as "full" or "exact".
struct OpenWidth {
  std::string knob;  // or BLOCK.PARAMETER
  std::pair<int, int> range;
};

std::vector<OpenWidth> open_widths(const Unit& unit) {
  std::vector<OpenWidth> widths;
  const auto offer = [&](const std::string& name, const std::string& value,
                         const std::vector<std::string>& words, const auto& numbers) {
    if (numbers && numbers->first >= 0 && std::ranges::count(words, value) > 0)
      widths.push_back({name, *numbers});
  };
  for (const Knob& knob : all_knobs()) {
    if (knob.applies_to(unit.wiring))
      offer(knob.name, knob.get(unit), knob.values.words, knob.values.numbers);
  }
  for (const GraphBlock& block : unit.graph.blocks) {
    for (const GraphParameter& each : graph_parameters()) {
      if (each.words.empty() || !each.applies_to(block)) continue;
      const std::string* own = block.find(each.name);
      offer(concat(block.name, ".", each.name), own != nullptr ? *own : each.words.front(),
            each.words, each.numbers);
    }
  }
  return widths;
}

class KitChooser {
 public:
  explicit KitChooser(const KitRequest& request)
      : request_(request),
        unit_(request.domain.unit),
        reference_(make_ref_engine(unit_)),
        fast_(make_fast_engine(unit_)),
        corners_(corner_vectors(unit_)) {}

  KitVectors run() && {
    for (const KnobChange& change : neighbours_of(unit_)) {
      if (row_formats(change.unit) == row_formats(unit_))
        add_change(change.setting.text(), change.unit);
    }
    if (request_.tolerance) add_narrow_windows(*request_.tolerance);
    ProgressLine progress;
    for (KitChange& change : kit_.changes) {
      progress.update(change.name);
      change.is_admitted = is_admitted(change.unit);
      if (change.is_admitted || !rows_that_catch(change.unit).empty()) continue;
      if (const auto dot = vector_against(change.unit, request_.search))
        add_row(*dot, "catches " + change.name);
    }
    // The exact wiring has no widths, but is a fused unit that leaves them all open.
    const Unit open =
        unit_.wiring == Wiring::kExact
            ? with_knob(with_shared_knobs(unit_, Wiring::kFused), "fraction_bits", "exact")
            : unit_;
    for (const OpenWidth& width : open_widths(open)) {
      progress.update(width.knob);
      add_widest_too_narrow(open, width);
    }
    for (const OperandSet operands : {OperandSet::kAll, OperandSet::kNormal}) {
      for (const auto& [dot, part] : witnesses_of(unit_, operands)) {
        add_row(dot, concat("near the ", part, " bound",
                            operands == OperandSet::kAll ? "" : " for normal operands"));
      }
    }
    add_largest_sums();
    add_each_kind();
    for (KitChange& change : kit_.changes) change.caught_by = rows_that_catch(change.unit);
    return std::move(kit_);
  }

 private:
  void add_change(const std::string& name, const Unit& unit) {
    if (std::ranges::count(kit_.changes, unit, &KitChange::unit) == 0)
      kit_.changes.push_back({name, unit});
  }

  BoundQuestion question_for(const Unit& unit, OperandSet operands) const {
    return {unit, request_.domain.depth, {}, operands, request_.domain.has_c};
  }

  std::optional<ErrorBound> bound_of(const Unit& unit,
                                     OperandSet operands = OperandSet::kAll) const {
    try {
      return derive_bound(question_for(unit, operands));
    } catch (const Error&) {
      return std::nullopt;  // then only a search can tell
    }
  }

  std::vector<std::pair<Dot, const char*>> witnesses_of(const Unit& unit,
                                                        OperandSet operands) const {
    std::vector<std::pair<Dot, const char*>> witnesses;
    const auto bound = bound_of(unit, operands);
    if (!bound) return witnesses;
    for (const BoundPart part : {BoundPart::kRelative, BoundPart::kAbsolute}) {
      const Witness witness = find_witness(question_for(unit, operands), *bound, part);
      if (!witness.attained.is_zero())
        witnesses.emplace_back(witness.dot, part == BoundPart::kRelative ? "relative" : "absolute");
    }
    return witnesses;
  }

  // The unit's neighbours may all meet a wide tolerance. The usual way to miss it is a fused unit
  // whose window is just too narrow.
  void add_narrow_windows(const Tolerance& tolerance) {
    constexpr int kWidest = 80;
    constexpr int kCount = 3;
    Unit fused = default_unit(Wiring::kFused);
    std::tie(fused.a, fused.b, fused.c, fused.acc, fused.scale, fused.n_fma) =
        std::tie(unit_.a, unit_.b, unit_.c, unit_.acc, unit_.scale, unit_.n_fma);
    for (int bits = kWidest, added = 0; bits > 0 && added < kCount; --bits) {
      fused.fraction_bits = bits;
      const auto bound = bound_of(fused);
      if (!bound || !(tolerance.relative < tolerance_of(*bound).relative)) continue;
      ++added;
      add_change(concat("plain fused, fraction_bits=", bits), fused);
    }
  }

  // Makes it a vector of the domain, for the next row.
  void fit(Dot& dot) const {
    const std::size_t depth = std::min(dot.a.size(), request_.domain.depth);
    const Dot shape = zero_dot(unit_, depth);
    dot.a.resize(depth);
    dot.b.resize(depth);
    dot.scale_a.resize(shape.scale_a.size());
    dot.scale_b.resize(shape.scale_b.size());
    if (!request_.domain.has_c) dot.c = 0;
    dot.position = kit_.rows.size();
  }

  std::optional<Expected> expected_for(const Dot& dot) const {
    if (request_.tolerance) return request_.tolerance->interval_for(unit_, dot);
    return Expected{Expected::Match::kCode, reference_->evaluate_one(dot)};
  }

  bool add_row(Dot dot, const std::string& label) {
    fit(dot);
    const auto expected = expected_for(dot);
    if (expected) kit_.rows.push_back({{dot, *expected}, label});
    return expected.has_value();
  }

  std::vector<std::size_t> rows_that_catch(const Unit& changed) const {
    const auto engine = make_ref_engine(changed);
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < kit_.rows.size(); ++i) {
      const Row& row = kit_.rows[i].row;
      if (!row.d.is_met_by(unit_.acc, engine->evaluate_one(row.dot))) found.push_back(i);
    }
    return found;
  }

  bool is_admitted(const Unit& changed) const {
    const auto bound = request_.tolerance ? bound_of(changed) : std::nullopt;
    return bound && request_.tolerance->admits(*bound);
  }

  // One that the changed unit would fail as the next row.
  std::optional<Dot> vector_against(const Unit& changed, std::uint64_t count) {
    const auto engine = make_fast_engine(changed);
    const BatchTest catches = [&](std::span<const Dot> dots) {
      const std::vector<Code> own = results_of(*fast_, dots);
      const std::vector<Code> other = results_of(*engine, dots);
      std::vector<bool> caught(dots.size());
      for (std::size_t i = 0; i < dots.size(); ++i) {
        const auto expected = own[i] == other[i] ? std::nullopt : expected_for(dots[i]);
        caught[i] = expected && !expected->is_met_by(unit_.acc, other[i]);
      }
      return caught;
    };
    if (request_.tolerance) {
      // Its own worst case is its likeliest way past the tolerance.
      for (auto& witness : witnesses_of(changed, OperandSet::kAll)) {
        Dot& dot = witness.first;
        fit(dot);
        if (catches({&dot, 1}).front()) return dot;
      }
    }
    for (Dot& dot : corners_) fit(dot);
    const std::vector<bool> caught = catches(corners_);
    if (const auto first = std::find(caught.begin(), caught.end(), true); first != caught.end())
      return shrink(unit_, {corners_[first - caught.begin()]}, catches).front();
    return find_vector(
        unit_, changed, {.count = count, .goes_deep = true}, [&](Dot& dot) { fit(dot); }, catches);
  }

  // A device has some number of bits there, and one too few is the likely mistake. Each step of the
  // bisection that finds nothing takes its whole search, so they share one.
  void add_widest_too_narrow(const Unit& open, const OpenWidth& width) {
    constexpr std::uint64_t kSharers = 8;
    std::optional<std::pair<Unit, Dot>> widest;
    const auto is_too_narrow = [&](int bits) {
      const Unit changed = with_knob(open, width.knob, concat(bits));
      if (!is_buildable(changed) || expand(changed) == expand(open) || is_admitted(changed))
        return false;
      const auto dot = vector_against(changed, 1 + request_.search / kSharers);
      if (dot) widest.emplace(changed, *dot);
      return dot.has_value();
    };
    const int least = width.range.first;
    int narrow = least - 1;
    int enough = width.range.second + 1;
    while (narrow + 1 < enough) {
      // It rises by doubling, since the widest units are slow.
      const int bits = std::min((narrow + enough + 1) / 2, std::max(2 * narrow, least + 1));
      (is_too_narrow(bits) ? narrow : enough) = bits;
    }
    if (!widest) return;
    const std::string name =
        concat(open.wiring == unit_.wiring ? "" : "wiring=fused, ", width.knob, "=", narrow);
    add_change(name, widest->first);
    if (rows_that_catch(widest->first).empty()) add_row(widest->second, "catches " + name);
  }

  // The largest sums of products alone, which a device may form in an adder of their own.
  void add_largest_sums() {
    for (const bool negative : {false, true}) {
      Dot dot = zero_dot(unit_, block_depth(unit_));
      std::ranges::fill(dot.a, range_end(unit_.a, true));
      std::ranges::fill(dot.b, range_end(unit_.b, negative));
      for (std::vector<Code>* scales : {&dot.scale_a, &dot.scale_b}) {
        if (unit_.scale) std::ranges::fill(*scales, code_near(unit_.scale->format, false, 0));
      }
      add_row(dot, "stimulus: largest products");
    }
  }

  // Rows with many lanes at work, against faults that are no change of a knob.
  void add_each_kind() {
    constexpr int kRowsOfAKind = 3;
    constexpr std::uint64_t kMostTries = 30;
    for (const auto& [name, kind] : kStimulusKindNames) {
      if (kind == StimulusKind::kMix || kind == StimulusKind::kHard) continue;
      int added = 0;
      for (std::uint64_t index = 0; index < kMostTries && added < kRowsOfAKind; ++index)
        added +=
            add_row(stimulus_at(unit_, {.kind = kind}, index), concat("stimulus: ", name)) ? 1 : 0;
    }
  }

  const KitRequest& request_;
  const Unit& unit_;
  std::unique_ptr<Engine> reference_;
  std::unique_ptr<Engine> fast_;
  std::vector<Dot> corners_;
  KitVectors kit_;
};

}  // namespace

KitVectors choose_kit_vectors(const KitRequest& request) {
  return KitChooser(request).run();
}

}  // namespace mmalab
