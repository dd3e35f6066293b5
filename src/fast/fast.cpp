#include "fast/fast.h"

#include <numeric>

#include "fast/chain_runner.h"

namespace mmalab {
namespace {

class FastEngine : public Engine {
 public:
  explicit FastEngine(const Unit& unit) : plan_(unit), runner_(plan_) { batch_.paired = true; }

  void evaluate(std::span<const Dot> dots, std::span<Code> d) override {
    for (const Dot& dot : dots) require_shape(dot, plan_.unit.scale);
    order_.resize(dots.size());
    std::iota(order_.begin(), order_.end(), 0);
    const auto depth_of = [&](std::size_t i) { return dots[i].a.size(); };
    if (!std::ranges::is_sorted(order_, {}, depth_of)) std::ranges::sort(order_, {}, depth_of);

    constexpr std::size_t kLargestBatch = 16 * kTileCols;
    for (std::size_t first = 0; first < dots.size(); first += sums_.size()) {
      start_batch(depth_of(order_[first]));
      for (std::size_t i = first;
           i < dots.size() && depth_of(order_[i]) == batch_.depth && sums_.size() < kLargestBatch;
           ++i) {
        append(dots[order_[i]]);
      }
      runner_.run(batch_, sums_);
      for (std::size_t i = 0; i < sums_.size(); ++i) d[order_[first + i]] = sums_[i];
    }
  }

 private:
  void start_batch(std::size_t depth) {
    for (Lines* lines : {&batch_.a.codes, &batch_.a.scales, &batch_.b.codes, &batch_.b.scales}) {
      lines->starts.clear();
      lines->stride = lines->bytes = sizeof(Code);
    }
    batch_.depth = depth;
    batch_.positions.clear();
    sums_.clear();
  }

  void append(const Dot& dot) {
    const auto add_line = [](Lines& lines, const std::vector<Code>& codes) {
      lines.starts.push_back(reinterpret_cast<const std::byte*>(codes.data()));
    };
    add_line(batch_.a.codes, dot.a);
    add_line(batch_.b.codes, dot.b);
    add_line(batch_.a.scales, dot.scale_a);
    add_line(batch_.b.scales, dot.scale_b);
    batch_.positions.push_back(dot.position);
    sums_.push_back(dot.c);
  }

  UnitPlan plan_;
  ChainRunner runner_;
  ChainBatch batch_;
  std::vector<Code> sums_;
  std::vector<std::size_t> order_;  // of the dots, by depth
};

}  // namespace

std::unique_ptr<Engine> make_fast_engine(const Unit& unit) {
  return std::make_unique<FastEngine>(unit);
}

std::optional<std::string> fast_fallback_reason(const Unit& unit) {
  const UnitPlan plan(unit);
  if (plan.runs_on_ref) {
    return plan.blocks.front().netlist.carried ? "a running sum stays between its blocks"
                                               : "its rules for NaNs can give codes that are none";
  }
  if (plan.ieee || std::ranges::all_of(plan.blocks, &BlockPlan::fits_words)) return std::nullopt;
  const int widest =
      std::max(plan.blocks.front().netlist.widest_wire(), plan.blocks.back().netlist.widest_wire());
  const std::string reason =
      concat("wires of up to ", widest, " bits are too wide for machine words");
  if (!plan.operands) return reason;
  return reason + ", but this affects only blocks whose terms together span more than 53 bits";
}

}  // namespace mmalab
