// One sum as a person would write it: the aligned terms, their total, and its rounding.
#include "support/layout.h"
#include "vectors/explain/bit_picture.h"
#include "vectors/explain/block_trace.h"
#include "vectors/explain/describe.h"

namespace mmalab {
namespace {

class SumText {
 public:
  SumText(const BlockTrace& trace, int adder, const std::vector<int>& rounders)
      : trace_(trace),
        nodes_(trace.netlist.nodes),
        aligned_(nodes_[adder].inputs),
        aligner_(aligned_.front().node),
        block_(std::get<Aligner>(nodes_[aligner_].block)),
        common_(trace.term(aligned_.front()).exponent),
        steps_(rounders) {
    steps_.insert(steps_.begin(), adder);
  }

  std::string text() {
    if (!trace_.term({steps_.front(), 0}).is_finite()) return special_text();
    if (!trace_.term({aligner_, 0}).has_exponent) return one_line("every term is zero");
    for (const Tap tap : aligned_) add_term(tap.lane);
    const std::size_t terms = rows_.size();
    for (std::size_t i = 0; i < steps_.size(); ++i) add_step(i);

    const BitPicture picture = draw_bits(bits_, common_, common_ - block_.frac_bits);
    std::size_t width = 0;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      rows_[i][kBitsColumn] = picture.rows[i];
      width = std::max(width, picture.rows[i].size());
    }
    rows_.insert(rows_.begin() + terms, {"", "", "", std::string(width, '-')});
    if (!picture.ruler.empty()) rows_.push_back({"", "", "", picture.ruler});
    std::vector<std::string> legend;
    if (picture.has_gaps) legend.emplace_back(": stands for repeated digits");
    if (picture.is_clipped) legend.emplace_back("> stands for more bits further right");
    return concat("\n", heading(),
                  columns_text({"", "exp", "shift", "  kept|lost", "error"}, rows_, "lrrlrl"),
                  legend.empty() ? "" : concat("  (", join(legend, "; "), ")\n"), steps_in_words());
  }

 private:
  static constexpr std::size_t kBitsColumn = 3;

  std::string heading() const {
    const Node& node = nodes_[aligner_];
    bool at_floor = true;
    for (int lane = 0; lane < node.lanes; ++lane) {
      const Term<Wide>& term = trace_.term(node.inputs[lane]);
      if (term.has_exponent && term.exponent + block_.lanes[lane].offset == common_)
        at_floor = false;
    }
    const std::string where = concat("E = ", common_, at_floor ? ", the floor; " : "; ");
    return concat(node.name, ": ", block_.fixed_point ? "" : where, block_summary(node), "\n");
  }

  void add_row(Tap tap, std::optional<int> cut, const std::string& shift, const Real& error,
               const std::string& remark) {
    const Term<Wide>& term = trace_.term(tap);
    const int frac_bits = trace_.netlist.type_of(tap).frac_bits;
    bits_.push_back({term.negative, term.significand, term.exponent - frac_bits, cut});
    const bool shows_exponent = term.has_exponent && !block_.fixed_point;
    rows_.push_back({tap_name(trace_.netlist, tap), shows_exponent ? concat(term.exponent) : "",
                     shift, "", error.is_zero() ? "" : error.text(4), remark});
  }

  void add_term(int lane) {
    const Tap input = nodes_[aligner_].inputs[lane];
    const Term<Wide>& term = trace_.term(input);
    const Tap output{aligner_, lane};
    if (!term.has_exponent) {
      if (trace_.term(output).is_zero()) return;
      return add_row(input, std::nullopt, "", trace_.change(output),
                     concat(term.negative ? "-0" : "+0", ", inverted"));
    }
    const AlignerLane& window = block_.lanes[lane];
    const bool dropped = is_dropped(window, term.exponent, common_);
    std::string remark = dropped ? "dropped whole" : term.is_zero() ? "zero, with an exponent" : "";
    if (trace_.value(input).abs() < trace_.value(output).abs()) {
      remark = block_.ones_complement                ? "inverted"
               : block_.rounding == Rounding::kToOdd ? "sets sticky"
                                                     : "rounds away from 0";
    }
    add_row(input, dropped ? std::nullopt : std::optional(common_ - window.kept_bits),
            block_.fixed_point ? "" : concat(common_ - term.exponent), trace_.change(output),
            remark);
  }

  // The adder's row or a rounder's, with the bar where the next rounder cuts it.
  void add_step(std::size_t index) {
    const Tap tap{steps_[index], 0};
    const Term<Wide>& term = trace_.term(tap);
    std::optional<int> cut;
    if (index + 1 < steps_.size() && term.is_finite() && !term.is_zero()) {
      const auto& next = std::get<Rounder>(nodes_[steps_[index + 1]].block);
      const int weight = normalise(next, term).exponent - next.grid.frac_bits;
      if (weight >= common_ - block_.frac_bits) cut = weight;
    }
    add_row(tap, cut, "", index == 0 ? wrap_error() : trace_.change(tap),
            term.is_finite() ? "" : trace_.value(tap).text());
    // After cancellation a rounder's low bits lie below the window, and are zeros.
    BitRow& row = bits_.back();
    const int below = std::max(common_ - block_.frac_bits - row.lowest, 0);
    if (low_bits(row.bits, below) != 0) return;
    row.bits = shift_right(row.bits, below);
    row.lowest += below;
  }

  Real wrap_error() const {
    Real error = trace_.value({steps_.front(), 0});
    for (const Tap tap : nodes_[steps_.front()].inputs) error = error - trace_.value(tap);
    return error;
  }

  std::string steps_in_words() const {
    const Tap sum{steps_.front(), 0};
    std::string text = concat(nodes_[sum.node].name, ": ", trace_.value(sum).text(17));
    if (!wrap_error().is_zero()) text += "; too large for the carry bits, so it wrapped";
    for (std::size_t i = 1; i < steps_.size(); ++i) {
      const Tap tap{steps_[i], 0};
      const Real before = trace_.value({steps_[i - 1], 0});
      const std::string remark = rounding_remark(trace_, tap);
      text += concat("\n", nodes_[tap.node].name, ": ", block_summary(nodes_[tap.node]), ": ",
                     trace_.value(tap) == before ? "no change" : trace_.value(tap).text(17),
                     remark.empty() ? "" : " (" + remark + ")");
    }
    return text + "\n";
  }

  std::string one_line(const std::string& reason) const {
    std::vector<std::string> names{nodes_[aligner_].name};
    for (const int step : steps_) names.push_back(nodes_[step].name);
    const Tap last{steps_.back(), 0};
    const std::string remark = steps_.size() > 1 ? rounding_remark(trace_, last) : "";
    return "\n" + wrapped_text(join(names) + ": ",
                               concat(reason, ", which gives ", trace_.value(last).text(),
                                      remark.empty() ? "" : " (" + remark + ")"),
                               2);
  }

  std::string special_text() const {
    std::vector<std::string> causes;
    for (const Tap lane : aligned_) {
      const Tap tap = nodes_[aligner_].inputs[lane.lane];
      if (trace_.term(tap).is_finite()) continue;
      causes.push_back(concat(tap_name(trace_.netlist, tap), " is ", trace_.value(tap).text()));
    }
    return one_line(join(causes, " and "));
  }

  const BlockTrace& trace_;
  const std::vector<Node>& nodes_;
  const std::vector<Tap>& aligned_;
  int aligner_;
  const Aligner& block_;
  int common_;
  std::vector<int> steps_;  // the adder, then the rounders
  std::vector<TextRow> rows_;
  std::vector<BitRow> bits_;
};

}  // namespace

std::string sum_text(const BlockTrace& trace, int adder, const std::vector<int>& rounders) {
  return SumText(trace, adder, rounders).text();
}

}  // namespace mmalab
