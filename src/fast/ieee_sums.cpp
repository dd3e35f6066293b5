#include "fast/ieee_sums.h"

#include <utility>

#include "model/netlist/builder.h"

namespace mmalab {
namespace {

// The kernel takes no data that a rule for the range could touch, so those are not read.
class SumTreeReader {
 public:
  SumTreeReader(const Unit& unit, const Netlist& netlist)
      : netlist_(netlist), builder_(netlist), terms_(netlist.nodes.size()) {
    kernel_.lanes = unit.n_fma;
    kernel_.floor = FloatKernel::kLowestFloor;
    kernel_.frac_bits = kFp32FracBits;
    kernel_.shape = FloatKernel::Shape::kIeeeSums;
  }

  std::optional<FloatKernel> read() && {
    const auto* last = std::get_if<Rounder>(&netlist_.nodes[netlist_.result.node].block);
    if (last == nullptr) return std::nullopt;
    kernel_.rounding = last->mode;
    has_signed_zeros_ = last->signed_zero;
    require(last->mode == Rounding::kNearestEven || last->mode == Rounding::kToOdd);
    for (node_ = 0; node_ < netlist_.nodes.size() && is_possible_; ++node_) {
      std::visit([&](const auto& block) { read(block); }, node().block);
    }
    if (!is_possible_) return std::nullopt;
    const int d = take(netlist_.result);
    // A zero's sign changes nothing but other zeros' signs, so it can be dropped last.
    if (!has_signed_zeros_) add(d, zero());
    require(kernel_.steps > 0 && kernel_.terms[kernel_.steps - 1][0] == d);
    return is_possible_ ? std::optional(kernel_) : std::nullopt;
  }

 private:
  static constexpr int kTaken = -1;

  const Node& node() const { return netlist_.nodes[node_]; }
  int zero() const { return kernel_.lanes + 1; }
  void require(bool holds) { is_possible_ = is_possible_ && holds; }

  // A step overwrites its first term, so each can be read once.
  int take(Tap tap) {
    std::vector<int>& lanes = terms_[tap.node];
    const int term = lanes.empty() ? kTaken : std::exchange(lanes[tap.lane], kTaken);
    require(term != kTaken);
    return term;
  }

  int add(int x, int y) {
    if (x > y) std::swap(x, y);
    require(x < kernel_.lanes && kernel_.steps < std::ssize(kernel_.terms));
    if (is_possible_) {
      kernel_.terms[kernel_.steps++] = {static_cast<std::uint8_t>(x), static_cast<std::uint8_t>(y)};
    }
    return x;
  }

  void read(const Decoder& decoder) {
    if (decoder.port == Port::kC) terms_[node_].push_back(kernel_.lanes);
  }

  void read(const Multiplier& multiplier) {
    const auto is_operand = [&](Tap tap, Port port, int lane) {
      return &netlist_.nodes[tap.node] == netlist_.decoder_of(port) && tap.lane == lane;
    };
    require(!std::exchange(has_products_, true) && node().lanes == kernel_.lanes &&
            multiplier == Multiplier{multiplier.x, multiplier.y} && node().type.width() <= 24 &&
            node().type.int_bits <= 4);
    for (int lane = 0; lane < node().lanes; ++lane) {
      require(is_operand(node().inputs[2 * lane], Port::kA, lane) &&
              is_operand(node().inputs[2 * lane + 1], Port::kB, lane));
      terms_[node_].push_back(lane);
    }
  }

  // Its adder does the work.
  void read(const Aligner& /*aligner*/) {}
  void read(const RunningSum& /*sum*/) { is_possible_ = false; }

  void read(const Adder& adder) {
    const Node& aligned = netlist_.nodes[node().inputs.front().node];
    const auto& aligner = std::get<Aligner>(aligned.block);
    Aligner plain{.rounding = aligner.rounding, .frac_bits = aligner.frac_bits};
    std::vector<int> terms;
    require(adder.terms == aligned.lanes);
    for (int lane = 0; lane < aligned.lanes && is_possible_; ++lane) {
      const Tap input = aligned.inputs[lane];
      require(node().inputs[lane].lane == lane &&
              !std::holds_alternative<Adder>(netlist_.nodes[input.node].block));
      plain.lanes.push_back({netlist_.type_of(input), aligner.frac_bits});
      terms.push_back(take(input));
    }
    require(aligner == plain && !adder.wraps() && !adder.cancels_negative);
    if (!is_possible_) return;
    int sum = terms.front();
    if (!is_exact(aligner, aligned.inputs)) {
      read_window(aligned, adder);
      sum = 0;
    } else if (terms.size() == 2) {
      sum = add(terms[0], terms[1]);
    }
    terms_[node_].push_back(adder.from_zero ? add(sum, zero()) : sum);
  }

  // Whether it has at most two terms, whose sum then rounds as their exact one does.
  bool is_exact(const Aligner& aligner, const Taps& terms) const {
    if (terms.size() == 1) return aligner.frac_bits >= netlist_.type_of(terms[0]).frac_bits;
    return terms.size() == 2 &&
           (aligner.frac_bits >= builder_.exact_window(terms) ||
            (aligner.rounding == Rounding::kToOdd &&
             aligner.frac_bits >= builder_.two_term_window(terms[0], terms[1], {.grid = grid_})));
  }

  void read_window(const Node& aligned, const Adder& adder) {
    constexpr int kWidestWindow = 26;
    const auto& aligner = std::get<Aligner>(aligned.block);
    kernel_.window = aligner.frac_bits;
    require(aligner.rounding == Rounding::kToOdd && kernel_.rounding == Rounding::kToOdd &&
            !has_signed_zeros_ && aligned.lanes == kernel_.lanes && kernel_.steps == 0 &&
            kernel_.window >= 1 && kernel_.window <= kWidestWindow && adder.sum_bits() <= 31);
    for (const Tap input : aligned.inputs) {
      require(std::holds_alternative<Multiplier>(netlist_.nodes[input.node].block));
    }
  }

  void read(const Rounder& rounder) {
    require(rounder.grid == grid_ && rounder.mode == kernel_.rounding &&
            (rounder.signed_zero || !has_signed_zeros_));
    for (const Tap input : node().inputs) terms_[node_].push_back(take(input));
  }

  const Netlist& netlist_;
  const NetlistBuilder builder_;
  const Grid grid_ = grid_of(format_named("fp32"));
  FloatKernel kernel_;
  std::size_t node_ = 0;
  std::vector<std::vector<int>> terms_;  // the kernel's term for each lane of each node
  bool has_products_ = false;
  bool has_signed_zeros_ = false;
  bool is_possible_ = true;
};

}  // namespace

std::optional<FloatKernel> ieee_sums_kernel_for(const Unit& unit, const Netlist& netlist) {
  if (unit.scale || unit.acc != format_named("fp32") || unit.n_fma > FloatKernel::kMostTerms) {
    return std::nullopt;
  }
  return SumTreeReader(unit, netlist).read();
}

}  // namespace mmalab
