#include <set>

#include "model/netlist/knobs.h"
#include "support/layout.h"
#include "vectors/explain/explain.h"
#include "vectors/explain/outcome.h"

namespace mmalab {
namespace {

constexpr std::size_t kMostProductRows = 32;

// The columns, in as many panels as the page needs. Each panel repeats the labels.
std::string panels_text(const TextRow& labels, const std::vector<TextRow>& columns) {
  const auto width_of = [](const TextRow& column) {
    return 2 + std::ranges::max(column, {}, &std::string::size).size();
  };
  std::string text;
  for (std::size_t next = 0; next < columns.size();) {
    std::vector<TextRow> rows;
    for (const std::string& label : labels) rows.push_back({label});
    std::size_t width = width_of(labels);
    do {
      for (std::size_t i = 0; i < rows.size(); ++i) rows[i].push_back(columns[next][i]);
      width += width_of(columns[next++]);
    } while (next < columns.size() && width + width_of(columns[next]) <= kPageWidth);
    text += (text.empty() ? "" : "\n") + columns_text({}, rows, "lr");
  }
  return text;
}

class SideBySide {
 public:
  explicit SideBySide(std::span<const ExplainCase> cases) : cases_(cases), columns_(cases.size()) {
    for (const auto& [named, dot] : cases) outcomes_.push_back(outcome_of(named.unit, dot));
  }

  std::string text(const Expected& expected) {
    add_units();
    const std::string legend = add_products();
    add_results(expected);
    return panels_text(labels_, columns_) + legend;
  }

 private:
  // `cell` takes a case and its outcome. A row without any text is left out.
  template <typename Cell>
  void add(const std::string& label, const Cell& cell) {
    TextRow cells;
    for (std::size_t i = 0; i < cases_.size(); ++i) cells.push_back(cell(cases_[i], outcomes_[i]));
    if (!label.empty() && join(cells, "").empty()) return;
    labels_.push_back(label);
    for (std::size_t i = 0; i < cells.size(); ++i) columns_[i].push_back(cells[i]);
  }

  using Case = const ExplainCase&;
  using Result = const Outcome&;

  void add_blank() {
    add("", [](Case, Result) { return ""; });
  }

  void add_units() {
    add("", [](Case one, Result) { return one.named.design; });
    add("instr", [](Case one, Result) { return one.named.instr; });
    add("operands", [](Case one, Result) { return operands_text(one.named.unit); });
    for (const char* name : {"acc", "wiring", "n_fma", "fraction_bits", "rounding"}) {
      const Knob& knob = knob_named(name);
      add(name, [&](Case one, Result) {
        return knob.applies_to(one.named.unit.wiring) ? knob.get(one.named.unit) : "";
      });
    }
    add("blocks", [](Case, Result outcome) { return concat(outcome.blocks.size()); });
    add_blank();
  }

  std::string add_products() {
    std::set<std::size_t> changed;
    for (const Outcome& outcome : outcomes_) {
      for (const auto& entry : outcome.changed_products) changed.insert(entry.first);
    }
    if (changed.empty()) return "";
    std::size_t shown = 0;
    for (const std::size_t k : changed) {
      if (shown++ == kMostProductRows) break;
      const auto product = [k](Case one) {
        return k < one.dot.a.size() ? exact_product(one.named.unit, one.dot, k) : Real();
      };
      const Real first = product(cases_.front());
      add(concat("product ", k, " = ", first.text()), [&](Case one, Result outcome) {
        const auto found = outcome.changed_products.find(k);
        const Real kept = found == outcome.changed_products.end() ? product(one) : found->second;
        return kept == first ? "=" : kept.is_zero() ? "0" : kept.text();
      });
    }
    add_blank();
    const std::string more =
        concat(" Only the first ", kMostProductRows, " of ", changed.size(), " are shown.");
    return "\n" + wrapped_text("",
                               concat("A product's row has what reaches the first adder; = is all "
                                      "of it. Products that every unit keeps whole have no row.",
                                      changed.size() > kMostProductRows ? more : ""),
                               0);
  }

  void add_results(const Expected& expected) {
    add("d", [](Case one, Result outcome) { return to_hex(outcome.d, one.named.unit.acc.bits()); });
    add("value", [](Case one, Result outcome) {
      return Real(one.named.unit.acc, outcome.d).text(digits_for(one));
    });
    add("exact", [](Case one, Result outcome) { return outcome.exact.text(digits_for(one)); });
    add("error in ulps",
        [](Case one, Result outcome) { return ulps_text(one.named.unit.acc, outcome); });
    add("error", [](Case, Result outcome) {
      return outcome.error.is_finite() ? outcome.error.text(4) : "";
    });
    for (const auto& [label, part] :
         {std::pair("  from truncated products", &Outcome::truncation_error),
          std::pair("  from alignment", &Outcome::alignment_error),
          std::pair("  from rounding", &Outcome::rounding_error),
          std::pair("  from flush or wrap", &Outcome::other_error)}) {
      add(label, [member = part](Case, Result outcome) {
        const Real& error = outcome.*member;
        return outcome.error.is_finite() && !error.is_zero() ? error.text(4) : "";
      });
    }
    if (expected.match == Expected::Match::kAbsent) return;
    add("expected " + expected.text(cases_.front().named.unit.acc), [&](Case one, Result outcome) {
      return expected.is_met_by(one.named.unit.acc, outcome.d) ? "matches" : "MISMATCH";
    });
  }

  // Enough to tell any two values of the accumulator apart.
  static int digits_for(Case one) { return one.named.unit.acc.bits() > 32 ? 20 : 10; }

  std::span<const ExplainCase> cases_;
  std::vector<Outcome> outcomes_;
  TextRow labels_;
  std::vector<TextRow> columns_;
};

}  // namespace

std::string side_by_side_text(std::span<const ExplainCase> cases, const Expected& expected) {
  if (cases.empty()) throw Error("there is no unit to compare");
  return SideBySide(cases).text(expected);
}

}  // namespace mmalab
