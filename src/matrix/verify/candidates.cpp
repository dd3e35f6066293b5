#include "matrix/verify/candidates.h"

#include <algorithm>
#include <map>

#include "matrix/gemm/sparsity.h"
#include "matrix/kernels/kernels.h"
#include "matrix/verify/claim.h"
#include "matrix/verify/guesses.h"

namespace mmalab {
namespace {

// Which formats an operand may have had on the GPU.
class OperandFormats {
 public:
  OperandFormats(Array array, const std::vector<SharedDatapath>& datapaths)
      : array_(std::move(array)) {
    is_final_ = array_.format && array_.format->bits() <= 16 &&
                std::ranges::any_of(datapaths, [&](const SharedDatapath& datapath) {
                  return datapath.unit().a == array_.format || datapath.unit().b == array_.format;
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

  int rarity_of(const Format& format) {
    if (!array_.format || format.bits() == array_.format->bits()) return 0;
    // Narrow values are often kept in a wider type, since NumPy lacks theirs.
    if (format.bits() < array_.format->bits()) return is_exact_in(format) ? 0 : 2;
    return format.bits() == 64 ? 4 : 1;
  }

 private:
  Array array_;
  bool is_final_ = false;  // a narrow type was chosen for the unit
  std::map<std::string, bool> exact_;
};

// A format of D, or nothing for the accumulator's.
struct OutGuess {
  std::optional<Format> format;
  int rarity = 0;
  bool hides_order = false;  // it cannot match, or it matches in any order of K
};
using OutGuesser = std::function<std::vector<OutGuess>(const Unit&)>;

std::vector<OutGuess> outs_for_claim(const Unit& unit, const Array& claimed,
                                     const std::vector<Format>& narrower) {
  if (const auto out = schedule_for_claim({}, unit, claimed).out) return {{out}};
  std::vector<OutGuess> outs;
  const bool is_raw = !claimed.format && !claimed.from_text;
  if (!is_raw || claimed.item_bytes == code_bytes(unit.acc)) {
    // So many sums fit 16 bits only if they were cast, or are exact.
    constexpr std::size_t kTellingElements = 16;
    const bool all_are_short =
        !narrower.empty() && !claimed.from_text && claimed.size() >= kTellingElements;
    const bool cannot_hold =
        claimed.format && claimed.format != unit.acc && std::ranges::count(narrower, unit.acc) == 0;
    outs.push_back(
        {std::nullopt, 0,
         !unit.acc.is_integer() && (unit.acc.bits() == 16 ? cannot_hold : all_are_short)});
  }
  const bool has_raw_halves = is_raw && claimed.item_bytes == 2;
  for (const Format& out :
       has_raw_halves ? std::vector{format_named("bf16"), format_named("fp16")} : narrower) {
    if (!holds_values_of(out, unit.acc)) outs.push_back({out});
  }
  return outs;
}

class CandidateMaker {
 public:
  CandidateMaker(const Operands& operands, const SearchSpace& space, OutGuesser outs_for,
                 const Heartbeat& heartbeat)
      : operands_(operands),
        space_(space),
        query_(with_stored_lanes(space.designs, with_usual_formats(space.query, operands))),
        outs_for_(std::move(outs_for)),
        heartbeat_(heartbeat) {}

  std::vector<Candidate> make() && {
    const std::vector<SharedDatapath> datapaths = all_datapaths();
    OperandFormats a(wanted_part(operands_, false), datapaths);
    OperandFormats b(wanted_part(operands_, true), datapaths);
    for (const SharedDatapath& datapath : datapaths) {
      const Unit& unit = datapath.unit();
      const bool is_quantised = unit.scale && !operands_.scale_a && !operands_.scale_b;
      if (query_.a.empty() && !is_quantised && !(a.allows(unit.a) && b.allows(unit.b))) {
        continue;
      }
      const int rarity = datapath.rarity + std::max(a.rarity_of(unit.a), b.rarity_of(unit.b)) +
                         (unit.acc.bits() < 32 ? 2 : 0);
      for (const ScalingGuess& scaling : scalings_for(operands_, unit, !query_.a.empty())) {
        add(datapath, scaling, std::nullopt, rarity + scaling.rarity);
      }
      // Libraries disagree on whether fp32 is rounded before a tf32 unit cuts it.
      if (unit.a.padding_bits > 0 && !operands_.rule.rounding &&
          !(a.is_exact_in(unit.a) && b.is_exact_in(unit.b))) {
        add(datapath, {operands_}, Rounding::kNearestAway, rarity);
        add(datapath, {operands_}, Rounding::kNearestEven, rarity);
      }
    }
    if (by_rarity_.empty()) {
      throw Error("no unit fits these arrays and options", obstacle_.empty() ? "" : ": ",
                  obstacle_);
    }
    std::vector<Candidate> ordered;
    ordered.reserve(by_rarity_.size());
    while (!by_rarity_.empty()) {
      ordered.push_back(std::move(by_rarity_.extract(by_rarity_.begin()).mapped()));
    }
    return ordered;
  }

 private:
  std::vector<SharedDatapath> all_datapaths() const {
    UnitQuery query = query_;
    for (const Design& design : space_.designs)
      query = query_for_kernel(design, query, space_.schedule);
    const bool has_scales = operands_.scale_a || operands_.scale_b || !query.scale.empty();
    std::vector<SharedDatapath> datapaths = datapaths_for(space_.designs, query, has_scales);
    // A vendor's spelling has said how deep the instruction is.
    if (query.instr.empty() || query.instr == "mma") {
      for (SharedDatapath& more : shallower_datapaths(datapaths))
        datapaths.push_back(std::move(more));
    }
    return datapaths;
  }

  void add(const SharedDatapath& datapath, const ScalingGuess& scaling,
           std::optional<Rounding> rounding, int rarity) {
    const Unit& unit = datapath.unit();
    const Schedule given = parse_schedule(space_.schedule, datapath.design->formats);
    const Product* converted = converted_for(datapath.units.front(), scaling, given, rounding);
    if (converted == nullptr) return;
    for (const OutGuess& out : given.out ? std::vector<OutGuess>{{given.out}} : outs_for_(unit)) {
      if (heartbeat_) heartbeat_();
      for (Guess& guess : guesses_for(*converted, datapath, out.format, space_.schedule,
                                      breadth_for(unit, out), obstacle_)) {
        by_rarity_.emplace(rarity + out.rarity + guess.rarity,
                           Candidate{datapath.units,
                                     rounding,
                                     converted->with(unit, guess.schedule),
                                     {},
                                     std::move(guess.kernels),
                                     scaling.options});
      }
    }
  }

  // Libraries cast D to the operands' own 16 bits, so another pair must be asked for.
  Breadth breadth_for(const Unit& unit, const OutGuess& out) const {
    if (out.hides_order) return Breadth::kLikeliest;
    const bool is_odd = out.format && out.format->bits() == 16 && unit.a.bits() >= 16 &&
                        unit.a != out.format && unit.a != operands_.a.format;
    const bool is_wide_and_narrowed = out.format && out.format->bits() < 32 && unit.a.bits() >= 32;
    if (query_.a.empty() && (is_odd || is_wide_and_narrowed)) return Breadth::kWithoutKernels;
    return space_.has_every_split ? Breadth::kEverySplit : Breadth::kAll;
  }

  // Units with the same formats share one conversion of the operands.
  const Product* converted_for(const NamedUnit& named, const ScalingGuess& scaling,
                               const Schedule& given, std::optional<Rounding> rounding) {
    const Unit& unit = named.unit;
    std::string key = concat(operands_text(unit), " ", unit.c_format().name, " ",
                             rounding ? name_in(kRoundingNames, *rounding) : "");
    if (named.is_sparse) key += name_in(kWiringNames, unit.wiring);  // which says the pattern
    for (const auto& [name, value] : scaling.options) key += concat(" ", name, " ", value);
    const auto [entry, is_new] = converted_.try_emplace(key);
    std::optional<Product>& product = entry->second;
    if (is_new) {
      Operands operands = scaling.operands;
      if (rounding) operands.rule.rounding = rounding;
      // Each candidate brings its own schedule, and an integer D would refuse factors.
      Schedule plain{.factor_block = given.factor_block};
      if (unit.acc.is_integer()) plain.out = fp32_format();
      try {
        product.emplace(operands, named, plain, heartbeat_);
      } catch (const Error& error) {
        if (obstacle_.empty()) obstacle_ = error.what();
      }
    }
    return product ? &*product : nullptr;
  }

  const Operands& operands_;
  const SearchSpace& space_;
  UnitQuery query_;
  OutGuesser outs_for_;
  const Heartbeat& heartbeat_;
  std::map<std::string, std::optional<Product>> converted_;
  std::multimap<int, Candidate> by_rarity_;
  std::string obstacle_;
};

}  // namespace

std::vector<Candidate> candidates_for(const Operands& operands, const Array& claimed,
                                      const SearchSpace& space, const Heartbeat& heartbeat) {
  const Claim claim(claimed, product_shape(operands));
  const std::vector<Format> narrower =
      narrower_formats_of(operands.wanted ? claim.part(*operands.wanted) : claimed);
  const auto outs_for = [&](const Unit& unit) { return outs_for_claim(unit, claimed, narrower); };
  return CandidateMaker(operands, space, outs_for, heartbeat).make();
}

std::vector<Candidate> candidates_for_digest(const Operands& operands, const SearchSpace& space,
                                             const Heartbeat& heartbeat) {
  const auto outs_for = [&](const Unit& unit) {
    std::vector<OutGuess> outs;
    for (const auto& out : usual_outs(unit, operands))
      outs.push_back({out, static_cast<int>(outs.size())});
    return outs;
  };
  return CandidateMaker(operands, space, outs_for, heartbeat).make();
}

std::vector<std::optional<Format>> usual_outs(const Unit& unit, const Operands& operands) {
  if (unit.acc.bits() == 64 && operands.a.format && operands.a.format->bits() == 32) {
    return {fp32_format(), std::nullopt};
  }
  if (unit.acc.is_integer() || unit.acc.bits() != 32) return {std::nullopt};
  if (unit.a.bits() < 16) return {format_named("bf16"), format_named("fp16"), std::nullopt};
  if (unit.a.bits() == 16) return {unit.a, std::nullopt};
  if (operands.a.format && operands.a.format->bits() == 16)
    return {operands.a.format, std::nullopt};
  return {std::nullopt};
}

}  // namespace mmalab
