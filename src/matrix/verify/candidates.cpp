#include "matrix/verify/candidates.h"

#include <algorithm>
#include <map>
#include <set>

#include "matrix/gemm/plan.h"
#include "model/netlist/knobs.h"

namespace mmalab {
namespace {

// Units with equal knobs are one datapath, whatever GPUs they are in.
struct Datapath {
  std::vector<NamedUnit> units;
  const Design* design;

  const Unit& unit() const { return units.front().unit; }
};

std::vector<Datapath> datapaths_of(const SearchSpace& space, const Operands& operands) {
  const UnitQuery& query = space.query;
  const bool has_scales = operands.scale_a || operands.scale_b || !query.scale.empty();
  std::vector<Datapath> datapaths;
  for (const Design& design : space.designs) {
    const auto differs = [&](const std::string& asked, const Format& format) {
      return !asked.empty() && format_named(asked, design.formats) != format;
    };
    for (NamedUnit named : units_of(design)) {
      const Unit& unit = named.unit;
      if (differs(query.a, unit.a) || differs(query.b, unit.b) || differs(query.acc, unit.acc) ||
          (unit.scale && !has_scales)) {
        continue;
      }
      if (!query.instr.empty() || has_scales || !query.settings.empty()) {
        const std::string scale = unit.scale ? scale_text(*unit.scale) : "none";
        try {
          named = select_unit(
              design, {query.instr.empty() ? named.instr : query.instr, unit.a.name, unit.b.name,
                       unit.acc.name, query.scale.empty() ? scale : query.scale, query.settings});
        } catch (const NoSuchUnit&) {
          continue;
        }
      }
      auto same = std::ranges::find(datapaths, named.unit, &Datapath::unit);
      if (same == datapaths.end()) {
        datapaths.push_back({{named}, &design});
      } else if (std::ranges::count(same->units, named.label(), &NamedUnit::label) == 0) {
        same->units.push_back(named);
      }
    }
  }
  return datapaths;
}

// Which formats an operand may have had on the GPU.
class OperandFormats {
 public:
  OperandFormats(const Array& array, const std::vector<Datapath>& datapaths) : array_(array) {
    is_final_ = array.format && array.format->bits() <= 16 &&
                std::ranges::any_of(datapaths, [&](const Datapath& datapath) {
                  return datapath.unit().a == array.format || datapath.unit().b == array.format;
                });
  }

  bool allows(const Format& format) {
    if (!array_.format) return array_.from_text || array_.item_bytes == code_bytes(format);
    if (is_final_) return format == array_.format;
    // Frameworks cast to 16 bits unasked, and to nothing narrower.
    return (!format.is_integer() && format.bits() >= 16) || is_exact_in(format);
  }

  bool is_exact_in(const Format& format) {
    if (!array_.format) return true;
    const auto [known, is_new] = exact_.try_emplace(format.name);
    if (is_new) known->second = holds_exactly(format, array_);
    return known->second;
  }

 private:
  const Array& array_;
  bool is_final_;  // a narrow type was chosen for the unit
  std::map<std::string, bool> exact_;
};

// As text, to go under the user's own settings.
std::vector<std::string> summation_orders(const Unit& unit, std::size_t depth, const Format& out) {
  std::vector<std::string> orders{""};
  if (unit.acc.is_integer()) return orders;
  for (const int promote : std::set{unit.n_fma, 32, 64, 128, 256}) {
    if (promote > 1 && promote < static_cast<std::int64_t>(depth)) {
      orders.push_back(concat("promote=", promote));
    }
  }
  for (const std::size_t splits : {2, 3, 4, 5, 6, 8, 16}) {
    if (depth < 16 * splits) break;
    for (const char* tile : {"", ",split_align=32", ",split_align=64"}) {
      const std::string split = concat("split_k=", splits, tile);
      orders.push_back(split);
      if (holds_values_of(out, unit.acc)) continue;
      orders.push_back(concat(split, ",partial=", out.name));
      orders.push_back(concat(split, ",partial=", out.name, ",reduce=", out.name));
    }
  }
  return orders;
}

std::vector<Schedule> schedules_by_out(const Schedule& given, const Unit& unit,
                                       const Array& claimed, const std::vector<Format>& narrower) {
  std::vector<Schedule> schedules{schedule_for_claim(given, unit, claimed)};
  if (schedules.front().out) return schedules;
  const bool is_raw = !claimed.format && !claimed.from_text;
  if (is_raw && claimed.item_bytes != code_bytes(unit.acc)) schedules.clear();
  const bool has_raw_halves = is_raw && claimed.item_bytes == 2;
  for (const Format& out :
       has_raw_halves ? std::vector{format_named("bf16"), format_named("fp16")} : narrower) {
    if (!holds_values_of(out, unit.acc)) schedules.emplace_back(given).out = out;
  }
  return schedules;
}

// Equal for schedules that differ only in name, as when two tile depths cut K alike.
std::string effect_of(const Product& product) {
  const GemmProblem problem = product.problem(0);
  const GemmPlan plan(problem);
  Schedule rest = problem.schedule;
  rest.split_k = 1;
  rest.split_align.reset();
  rest.c_order = COrder::kAuto;
  if (plan.c_entry != CEntry::kEpilogue || rest.alpha == 1) rest.epilogue = Epilogue::kFma;
  std::string effect = concat(schedule_text(rest), " ", static_cast<int>(plan.c_entry));
  for (const auto& chains : plan.splits) effect += concat(" ", chains.front().first);
  return effect;
}

class CandidateMaker {
 public:
  CandidateMaker(const Operands& operands, const Array& claimed, const SearchSpace& space,
                 const Heartbeat& heartbeat)
      : operands_(operands),
        claimed_(claimed),
        space_(space),
        heartbeat_(heartbeat),
        narrower_(narrower_formats_of(claimed)) {}

  void add(const Datapath& datapath, std::optional<Rounding> rounding) {
    const Unit& unit = datapath.unit();
    const auto& formats = datapath.design->formats;
    const Schedule given = parse_schedule(space_.schedule, formats);
    const Product* converted = converted_for(unit, given, rounding);
    if (converted == nullptr) return;
    std::set<std::string> effects;
    for (const Schedule& base : schedules_by_out(given, unit, claimed_, narrower_)) {
      for (const auto& order :
           summation_orders(unit, converted->depth(), base.out.value_or(unit.acc))) {
        for (const char* ending : {"", "c_order=last", "epilogue=separate"}) {
          Schedule schedule = parse_schedule(ending, {}, parse_schedule(order, formats, base));
          schedule = parse_schedule(space_.schedule, formats, schedule);
          attempt([&] {
            Product product = converted->with(unit, schedule);
            if (!effects.insert(effect_of(product)).second) return;
            candidates.push_back({datapath.units, rounding, std::move(product)});
          });
        }
      }
    }
  }

  std::vector<Candidate> candidates;
  std::string first_obstacle;

 private:
  template <typename Action>
  void attempt(Action action) {
    try {
      action();
    } catch (const Error& error) {
      if (first_obstacle.empty()) first_obstacle = error.what();
    }
  }

  // Units with the same formats share one conversion of the operands.
  const Product* converted_for(const Unit& unit, Schedule schedule,
                               std::optional<Rounding> rounding) {
    const std::string key = concat(operands_text(unit), " ", unit.c_format().name, " ",
                                   rounding ? name_in(kRoundingNames, *rounding) : "");
    const auto [entry, is_new] = converted_.try_emplace(key);
    std::optional<Product>& product = entry->second;
    if (is_new) {
      Operands operands = operands_;
      if (rounding) operands.rule.rounding = rounding;
      // An integer D would refuse factors; each candidate brings its own schedule.
      if (unit.acc.is_integer()) schedule.out = format_named("fp32");
      attempt([&] { product.emplace(operands, unit, schedule, heartbeat_); });
    }
    return product ? &*product : nullptr;
  }

  const Operands& operands_;
  const Array& claimed_;
  const SearchSpace& space_;
  const Heartbeat& heartbeat_;
  std::vector<Format> narrower_;
  std::map<std::string, std::optional<Product>> converted_;
};

}  // namespace

std::vector<Candidate> candidates_for(const Operands& operands, const Array& claimed,
                                      const SearchSpace& space, const Heartbeat& heartbeat) {
  require_claim_shape(claimed, product_shape(operands));
  const std::vector<Datapath> datapaths = datapaths_of(space, operands);
  OperandFormats a(operands.a, datapaths);
  OperandFormats b(operands.b, datapaths);
  CandidateMaker maker(operands, claimed, space, heartbeat);
  for (const Datapath& datapath : datapaths) {
    const Unit& unit = datapath.unit();
    const bool is_quantised = unit.scale && !operands.scale_a && !operands.scale_b;
    if (space.query.a.empty() && !is_quantised && !(a.allows(unit.a) && b.allows(unit.b))) continue;
    maker.add(datapath, std::nullopt);
    // Libraries disagree on whether fp32 is rounded before a tf32 unit cuts it.
    if (unit.a.padding_bits > 0 && !operands.rule.rounding &&
        !(a.is_exact_in(unit.a) && b.is_exact_in(unit.b))) {
      maker.add(datapath, Rounding::kNearestAway);
      maker.add(datapath, Rounding::kNearestEven);
    }
  }
  if (maker.candidates.empty()) {
    throw Error("no unit fits these arrays and options", maker.first_obstacle.empty() ? "" : ": ",
                maker.first_obstacle);
  }
  // Candidates are large, so their order is found first.
  std::multimap<std::size_t, Candidate*> by_settings;
  for (Candidate& candidate : maker.candidates) {
    by_settings.emplace(std::ranges::count(schedule_text(candidate.product.schedule()), '='),
                        &candidate);
  }
  std::vector<Candidate> ordered;
  for (const auto& [settings, candidate] : by_settings) ordered.push_back(std::move(*candidate));
  return ordered;
}

}  // namespace mmalab
