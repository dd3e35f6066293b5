#include "matrix/gemm/program.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "support/counts.h"

namespace mmalab {
namespace {

using Do = Operation::Kind;
using Stage = Operation::Stage;

constexpr std::size_t kMostChains = std::size_t{1} << 24;
constexpr std::size_t kMostInsertedZeros = std::size_t{1} << 24;
// The registers.
constexpr std::size_t kSumRegister = 0;
constexpr std::size_t kOtherRegister = 1;  // a chain at promotion, or a serial kernel's D so far

Formula renamed(Formula formula, const std::string& from, const std::string& to) {
  if (formula.name == from) formula.name = to;
  for (Formula& argument : formula.arguments) argument = renamed(argument, from, to);
  return formula;
}

Formula epilogue_of(const Schedule& schedule) {
  static const auto usual = parse_formulas("fma(alpha,s,beta*c)+bias alpha*s+beta*c+bias");
  return schedule.epilogue_formula.value_or(usual[schedule.epilogue == Epilogue::kFma ? 0 : 1]);
}

class ProgramWriter {
 public:
  explicit ProgramWriter(const GemmProblem& problem)
      : problem_(problem),
        schedule_(problem.schedule),
        depth_(problem.a.cols()),
        scale_lanes_(problem.unit.scale ? problem.unit.scale->lanes : 1),
        epilogue_(epilogue_of(problem.schedule)) {
    place_factors();
    place_c();
    cut_depth();
  }

  ScheduleProgram write() && {
    const Formula epilogue = reduced(epilogue_);
    program_.has_epilogue = !epilogue.arguments.empty();
    const std::size_t splits = program_.splits.size();
    const bool is_serial = schedule_.split_order == SplitOrder::kSerial;
    if (splits == 0) {
      put(Do::kZero);
    } else {
      const Addition::Order order =
          schedule_.split_order == SplitOrder::kTree         ? Addition::Order::kTree
          : schedule_.split_order == SplitOrder::kDescending ? Addition::Order::kDescending
                                                             : Addition::Order::kAscending;
      put_sum(is_serial ? 1 : splits, {order}, schedule_.reduce,
              [&](std::size_t split) { put_split(split); });
    }
    put_epilogue(epilogue);
    if (!is_serial) return std::move(program_);
    const Formula later = reduced(later_epilogue());
    for (std::size_t split = 1; split < splits; ++split) {
      put(Do::kRoundAsD, Stage::kEpilogue);
      put_split(split);
      put(Do::kSave, Stage::kEpilogue, kSumRegister);
      put(Do::kSave, Stage::kEpilogue, kOtherRegister);
      put_formula(later, later, Stage::kEpilogue);
    }
    return std::move(program_);
  }

 private:
  using PutPart = std::function<void(std::size_t)>;

  void place_factors() {
    static const Formula usual = parse_formulas("fma(sa*sb,chain,s)").front();
    const Formula promotion = schedule_.promotion.value_or(usual);
    const bool in_epilogue = epilogue_.uses("sa") + epilogue_.uses("sb") > 0;
    factors_vary_ = (problem_.factor_a && problem_.factor_a->cols() > 1) ||
                    (problem_.factor_b && problem_.factor_b->rows() > 1);
    if (in_epilogue && (factors_vary_ || schedule_.promotion)) {
      throw Error("epilogue=", epilogue_.text(), " applies the factors at the end, so they cannot ",
                  factors_vary_ ? "vary along K" : "be in a formula of promotion too");
    }
    const Formula& user = in_epilogue ? epilogue_ : promotion;
    if (problem_.factor_a) require_use(user, "sa");
    if (problem_.factor_b) require_use(user, "sb");
    if (schedule_.promotion || (!in_epilogue && (problem_.factor_a || problem_.factor_b))) {
      promotion_ = reduced(promotion);
    }
    program_.promotes = schedule_.promote || promotion_;
  }

  void place_c() {
    if (schedule_.alpha != 1) require_use(epilogue_, "alpha");
    if (problem_.bias) require_use(epilogue_, "bias");
    if (!problem_.c || schedule_.beta == 0) return;
    const bool is_unscaled = schedule_.alpha == 1 && schedule_.beta == 1;
    if (schedule_.c_order == COrder::kFirst && !is_unscaled) {
      throw Error("c_order=first puts c into the sum, so alpha and beta must be 1");
    }
    const bool is_plain =
        !schedule_.epilogue_formula && schedule_.split_order != SplitOrder::kSerial;
    if (depth_ > 0 && (schedule_.c_order == COrder::kFirst ||
                       (schedule_.c_order == COrder::kAuto && is_unscaled && is_plain))) {
      program_.c_entry = program_.promotes ? CEntry::kPromotedSum : CEntry::kUnit;
      return;
    }
    program_.c_entry = CEntry::kEpilogue;
    if (epilogue_.uses("c") == 0 && !problem_.bias) epilogue_ = renamed(epilogue_, "bias", "c");
    require_use(epilogue_, "c");
    if (schedule_.beta != 1) require_use(epilogue_, "beta");
  }

  static void require_use(const Formula& formula, const char* variable) {
    if (formula.uses(variable) > 0) return;
    throw Error("the schedule's formula ", formula.text(), " has no place for ", variable,
                ", which was given");
  }

  // A serial kernel's later parts read the D so far where the first reads C, or else the bias.
  Formula later_epilogue() const {
    const char* place = epilogue_.uses("c") > 0 ? "c" : "bias";
    if (epilogue_.uses(place) == 0) return {"+", {epilogue_, {"d"}}};
    return renamed(renamed(renamed(epilogue_, place, "d"), "bias", "absent"), "beta", "one");
  }

  Formula reduced(const Formula& formula) const {
    const auto presence_of = [&](const std::string& name) {
      if (name == "absent" || (name == "bias" && !problem_.bias) ||
          (name == "c" && program_.c_entry != CEntry::kEpilogue)) {
        return Presence::kAbsent;
      }
      const bool is_one = name == "one" || (name == "alpha" && schedule_.alpha == 1) ||
                          (name == "beta" && schedule_.beta == 1) ||
                          (name == "sa" && !problem_.factor_a) ||
                          (name == "sb" && !problem_.factor_b);
      return is_one ? Presence::kOne : Presence::kAny;
    };
    const auto result = simplified(formula, presence_of);
    if (result && result->uses("s") > 0) return *result;
    throw Error("the schedule's formula ", formula.text(), " loses s with these operands");
  }

  void cut_depth() {
    interval_ = schedule_.promote;
    if (factors_vary_) {
      interval_ = interval_.value_or(schedule_.factor_block);
      if (schedule_.factor_block % *interval_ != 0) {
        throw Error("promote=", *interval_, " must divide factor_block=", schedule_.factor_block,
                    ", since factors are applied at promotion");
      }
    }
    if (interval_ && *interval_ % scale_lanes_ != 0) {
      throw Error("promotion after ", *interval_, " products would cut a block scale's ",
                  scale_lanes_, " lanes in two");
    }
    const std::size_t needed = factors_vary_ ? interval_.value_or(1) : scale_lanes_;
    const std::size_t block = problem_.unit.k.value_or(problem_.unit.n_fma);
    const std::size_t align =
        schedule_.split_align.value_or(interval_.value_or(std::lcm(block, scale_lanes_)));
    if (align % needed != 0) {
      throw Error("split_align=", align, " must be a multiple of ", needed,
                  ", so that no split starts in the middle of a scale");
    }
    if (depth_ == 0) return;
    split_length_ = padded_to(parts_in(depth_, schedule_.split_k), align);
    require_few_chains(depth_ / std::min(interval_.value_or(split_length_), split_length_));
    program_.splits.resize(parts_in(depth_, split_length_));
  }

  static void require_few_chains(std::size_t count) {
    if (count > kMostChains)
      throw Error("the schedule cuts K into more than ", kMostChains, " chains");
  }

  void put(Do kind, Stage stage = Stage::kReduce, std::size_t index = 0) {
    program_.operations.push_back({kind, stage, static_cast<std::uint32_t>(index)});
  }

  void put_rounding(const std::optional<Format>& format, Stage stage = Stage::kReduce) {
    if (!format) return;
    auto& formats = program_.formats;
    const std::size_t index = std::ranges::find(formats, *format) - formats.begin();
    if (index == formats.size()) formats.push_back(*format);
    put(Do::kRound, stage, index);
  }

  // The sum of `count` parts, with each running sum stored in `format`.
  void put_sum(std::size_t count, Addition addition, const std::optional<Format>& format,
               const PutPart& put_part) {
    using Order = Addition::Order;
    if (addition.order == Order::kTree && count > 1) return put_tree(0, count, format, put_part);
    if (addition.order == Order::kHalve) {
      for (std::size_t width = std::bit_ceil(count) / 2; width > 1; width /= 2) {
        addition.widths.push_back(width);
      }
    }
    if (!addition.widths.empty()) {
      // The last folding is the outermost sum.
      std::vector<std::size_t> counts{count};
      for (const std::size_t width : addition.widths)
        counts.push_back(std::min(width, counts.back()));
      counts.push_back(1);
      return put_fold(counts, 0, put_part);
    }
    for (std::size_t i = 0; i < count; ++i) {
      put_part(addition.order == Order::kDescending ? count - 1 - i : i);
      if (i > 0) put(Do::kAdd);
      put_rounding(format);
    }
  }

  // Pairing neighbours level by level leaves a full tree on the left.
  void put_tree(std::size_t first, std::size_t count, const std::optional<Format>& format,
                const PutPart& put_part) {
    if (count == 1) return put_part(first);
    const std::size_t left = std::bit_floor(count - 1);
    put_tree(first, left, format, put_part);
    put_tree(first + left, count - left, format, put_part);
    put(Do::kAdd);
    put_rounding(format);
  }

  // Value `index` of those that are left when counts.front() values have been folded to each count.
  void put_fold(std::span<const std::size_t> counts, std::size_t index, const PutPart& put_part) {
    if (counts.size() == 1) return put_part(index);
    const auto before = counts.first(counts.size() - 1);
    for (std::size_t i = index; i < before.back(); i += counts.back()) {
      put_fold(before, i, put_part);
      if (i > index) put(Do::kAdd);
    }
  }

  void put_split(std::size_t split) {
    split_ = split;
    const std::size_t first = split * split_length_;
    const DepthRange range{first, std::min(split_length_, depth_ - first)};
    if (schedule_.steps.empty()) {
      put_chains(range, split == 0);
    } else {
      Walk walk(range.count);
      std::iota(walk.begin(), walk.end(), first);
      put_steps(schedule_.steps, walk, std::min(split_length_, depth_), split == 0);
    }
    put_rounding(schedule_.partial);
  }

  void put_steps(std::span<const OrderStep> steps, const Walk& walk, std::size_t usual_length,
                 bool is_first) {
    require_few_chains(++lists_);
    if (walk.empty()) return put(Do::kZero);
    if (program_.walk.size() + walk.size() > 2 * depth_ + kMostInsertedZeros) {
      throw Error("the steps insert more than ", kMostInsertedZeros, " zeros");
    }
    if (steps.empty()) {
      const DepthRange range{program_.walk.size(), walk.size()};
      program_.walk.insert(program_.walk.end(), walk.begin(), walk.end());
      return put_chains(range, is_first);
    }
    const std::vector<Walk> parts = apply_step(steps.front(), walk, usual_length);
    const std::size_t longest = std::ranges::max_element(parts, {}, &Walk::size)->size();
    put_sum(parts.size(), steps.front().addition, std::nullopt, [&](std::size_t part) {
      put_steps(steps.subspan(1), parts[part], longest, is_first && part == 0);
    });
  }

  void put_chains(DepthRange whole, bool is_first) {
    if (is_first) program_.c_place = whole.first;
    if (program_.promotes) {
      put(is_first && program_.c_entry == CEntry::kPromotedSum ? Do::kC : Do::kZero,
          Stage::kPromote);
    }
    const std::size_t length = interval_.value_or(whole.count);
    for (std::size_t done = 0; done < whole.count; done += length) {
      const DepthRange range{whole.first + done, std::min(length, whole.count - done)};
      put(Do::kChain, Stage::kPromote, program_.chains.size());
      program_.chains.push_back(range);
      program_.splits[split_].push_back(range);
      const std::size_t k = checked_first_k(range);
      if (promotion_) {
        put(Do::kSave, Stage::kPromote, kOtherRegister);
        put(Do::kSave, Stage::kPromote, kSumRegister);
        put_formula(*promotion_, *promotion_, Stage::kPromote, k);
      } else if (program_.promotes) {
        put(Do::kAdd, Stage::kPromote);
      }
    }
  }

  // Steps must keep each scale's products together, and a chain within one pair of factors.
  std::size_t checked_first_k(DepthRange range) const {
    if (program_.walk.empty()) return range.first;
    if (scale_lanes_ == 1 && !factors_vary_) return 0;
    const std::size_t* ks = &program_.walk[range.first];
    std::optional<std::size_t> first;
    for (std::size_t i = 0; i < range.count; ++i) {
      if (ks[i] == kZeroProduct) continue;
      first = first.value_or(ks[i]);
      const std::size_t lane = i % scale_lanes_;
      if (ks[i] % scale_lanes_ != lane || ks[i - lane] != ks[i] - lane) {
        throw Error("steps=", steps_text(schedule_.steps), " would cut a block scale's ",
                    scale_lanes_, " lanes in two");
      }
      if (factors_vary_ && ks[i] / schedule_.factor_block != *first / schedule_.factor_block) {
        throw Error("steps=", steps_text(schedule_.steps), " puts k = ", *first, " and ", ks[i],
                    " into one chain, and they have different factors");
      }
    }
    return first.value_or(0);
  }

  void put_epilogue(const Formula& epilogue) {
    if (epilogue.arguments.empty()) return;
    put(Do::kSave, Stage::kEpilogue, kSumRegister);
    put_formula(epilogue, epilogue, Stage::kEpilogue);
  }

  void put_formula(const Formula& part, const Formula& whole, Stage stage, std::size_t k = 0) {
    static constexpr std::array<Named<Do>, 10> kPlainOperations{{
        {"+", Do::kAdd},
        {"*", Do::kMultiply},
        {"fma", Do::kFma},
        {"out", Do::kRoundAsD},
        {"c", Do::kC},
        {"bias", Do::kBias},
        {"alpha", Do::kAlpha},
        {"beta", Do::kBeta},
        {"sa", Do::kFactorA},
        {"sb", Do::kFactorB},
    }};
    for (const Formula& argument : part.arguments) put_formula(argument, whole, stage, k);
    const auto* plain = std::ranges::find(kPlainOperations, part.name, &Named<Do>::name);
    if (plain != kPlainOperations.end()) return put(plain->value, stage, k);
    if (!part.arguments.empty()) return put_rounding(format_named(part.name), stage);
    if (part.name == "one") throw Error("a serial kernel's beta must multiply something");
    put(whole.uses(part.name) == 1 ? Do::kTake : Do::kCopy, stage,
        part.name == "s" ? kSumRegister : kOtherRegister);
  }

  const GemmProblem& problem_;
  const Schedule& schedule_;
  std::size_t depth_;
  std::size_t scale_lanes_;
  Formula epilogue_;
  std::optional<Formula> promotion_;  // where it is more than an addition
  bool factors_vary_ = false;
  std::optional<std::size_t> interval_;
  std::size_t split_length_ = 0;
  std::size_t split_ = 0;  // being written
  std::size_t lists_ = 0;
  ScheduleProgram program_;
};

}  // namespace

ScheduleProgram lay_out(const GemmProblem& problem) {
  return ProgramWriter(problem).write();
}

}  // namespace mmalab
