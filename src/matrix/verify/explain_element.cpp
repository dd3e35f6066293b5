#include "matrix/verify/explain_element.h"

#include <map>

#include "model/blocks/value.h"
#include "support/layout.h"

namespace mmalab {
namespace {

std::size_t flat_index(const Shape& index, const Shape& shape) {
  std::size_t flat = 0;
  bool is_inside = index.size() == shape.size();
  for (std::size_t axis = 0; is_inside && axis < shape.size(); ++axis) {
    is_inside = index[axis] < shape[axis];
    flat = flat * shape[axis] + index[axis];
  }
  if (is_inside) return flat;
  throw Error("D is ", shape_text(shape), ", and has no element [", indices_text(index),
              "]; indices count from 0");
}

}  // namespace

std::string schedule_steps_text(const std::vector<ScheduleStep>& steps, bool shows_all) {
  constexpr std::size_t kShownAtEachEnd = 24;
  std::vector<TextRow> rows;
  rows.reserve(steps.size());
  for (const ScheduleStep& step : steps) {
    rows.push_back({step.dot ? concat("chain ", step.chain) : step.name, step.text,
                    step.format.name, code_and_value(step.format, step.result)});
  }
  if (!shows_all && rows.size() > 2 * kShownAtEachEnd + 1) {
    const std::size_t hidden = rows.size() - 2 * kShownAtEachEnd;
    rows.insert(rows.erase(rows.begin() + kShownAtEachEnd, rows.end() - kShownAtEachEnd),
                {"...", concat(hidden, " more steps"), "", ""});
  }
  return columns_text({"step", "what", "format", "result"}, rows, "l");
}

std::string explain_element(const Product& product, const NamedUnit& named, const Shape& index,
                            std::size_t chain, const ExplainOptions& options) {
  const auto [batch, element] = product.locate(flat_index(index, product.shape()));
  const std::vector<ScheduleStep> steps = trace_element(product.problem(batch), element);
  std::map<std::size_t, const Dot*> dots;
  for (const ScheduleStep& step : steps) {
    if (step.dot) dots[step.chain] = &*step.dot;
  }
  if (chain > 0 && chain >= dots.size()) {
    throw Error("there is no chain ", chain, ": the element has ", count_text(dots.size(), "chain"),
                ", numbered from 0");
  }
  std::string text =
      concat("D[", indices_text(index),
             "] = ", code_and_value(product.d_format(), steps.back().result), "\n\n");
  if (product.is_sparse()) text += "A is sparse: k counts its stored products.\n\n";
  if (steps.size() > 1 || dots.empty() || !product.schedule().steps.empty()) {
    text += concat("Schedule: ", schedule_text(product.schedule()), "\n",
                   schedule_steps_text(steps, options.all_blocks), "\n");
    if (!dots.empty()) text += concat("Chain ", chain, " of ", dots.size(), ", on the unit:\n\n");
  }
  return dots.empty() ? text : text + explain_text(named, *dots[chain], options);
}

std::string code_and_value(const Format& format, Code code) {
  return concat("0x", to_hex(code, std::max(format.bits(), bit_length(code))), " (",
                decimal_text(format, code), ")");
}

}  // namespace mmalab
