#include "matrix/kernels/formula.h"

#include <algorithm>

#include "model/formats/format.h"

namespace mmalab {
namespace {

// It bounds the depth of every recursion over a formula.
constexpr std::size_t kLongestFormula = 500;

class FormulaParser {
 public:
  explicit FormulaParser(std::string_view text) : rest_(text) {}

  std::vector<Formula> parse() {
    std::vector<Formula> formulas;
    while (!trim(rest_).empty()) formulas.push_back(sum());
    return formulas;
  }

 private:
  Formula sum() {
    Formula left = product();
    while (take('+')) left = {"+", {left, product()}};
    return left;
  }

  Formula product() {
    Formula left = call();
    while (take('*')) left = {"*", {left, call()}};
    return left;
  }

  Formula call() {
    if (take('(')) return closed(sum());
    Formula formula{lower_case(rest_.substr(
        0, lower_case(rest_).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_")))};
    if (formula.name.empty()) fail("a name");
    rest_.remove_prefix(formula.name.size());
    if (!take('(')) return formula;
    do {
      formula.arguments.push_back(sum());
    } while (take(','));
    return closed(formula);
  }

  Formula closed(Formula formula) {
    if (!take(')')) fail("')'");
    return formula;
  }

  bool take(char mark) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  [[noreturn]] void fail(std::string_view wanted) const {
    throw Error("expected ", wanted, " at ", rest_.empty() ? "the end" : quoted_text(rest_));
  }

  std::string_view rest_;
};

int binding_of(const Formula& formula) {
  return formula.name == "+" ? 0 : formula.name == "*" ? 1 : 2;
}

void check_arithmetic(const Formula& formula, const std::vector<std::string>& variables) {
  const std::size_t count = formula.arguments.size();
  if (count == 0 && std::ranges::count(variables, formula.name) == 0) {
    throw Error(quoted_text(formula.name), " is not one of ", join(variables));
  }
  if (count > 0 && binding_of(formula) == 2) {
    const auto format = find_format(formula.name);
    const bool rounds =
        formula.name == "out" || (format && !format->is_integer() && format->has_zero);
    if (formula.name == "fma" ? count != 3 : !rounds || count != 1) {
      throw Error(quoted_text(formula.text()),
                  " is not fma(x, y, z), out(x), or a rounding such as bf16(x)");
    }
  }
  for (const Formula& argument : formula.arguments) check_arithmetic(argument, variables);
}

}  // namespace

int Formula::uses(std::string_view variable) const {
  int count = arguments.empty() && name == variable ? 1 : 0;
  for (const Formula& argument : arguments) count += argument.uses(variable);
  return count;
}

std::string Formula::text() const {
  std::vector<std::string> parts;
  const int binding = binding_of(*this);
  for (const Formula& argument : arguments) {
    // Rounded arithmetic is not associative, so a right operand keeps its brackets.
    const bool needs_brackets =
        binding < 2 && binding_of(argument) < binding + static_cast<int>(parts.size());
    parts.push_back(needs_brackets ? concat("(", argument.text(), ")") : argument.text());
  }
  if (binding < 2) return join(parts, name);
  return parts.empty() ? name : concat(name, "(", join(parts, ","), ")");
}

std::vector<Formula> parse_formulas(std::string_view text) {
  if (text.size() > kLongestFormula)
    throw Error("it has more than ", kLongestFormula, " characters");
  return FormulaParser(text).parse();
}

Formula parse_arithmetic(std::string_view text, const std::vector<std::string>& variables) {
  const std::vector<Formula> formulas = parse_formulas(text);
  if (formulas.size() != 1) throw Error(quoted_text(text), " is not one formula");
  check_arithmetic(formulas.front(), variables);
  if (formulas.front().uses(variables.front()) == 0) {
    throw Error(quoted_text(text), " does not use ", variables.front());
  }
  return formulas.front();
}

std::optional<Formula> simplified(const Formula& formula,
                                  const std::function<Presence(const std::string&)>& presence_of) {
  using Part = std::optional<Formula>;
  if (formula.arguments.empty()) {
    return presence_of(formula.name) == Presence::kAbsent ? Part() : formula;
  }
  const auto is_one = [&](const Formula& part) {
    return part.arguments.empty() && presence_of(part.name) == Presence::kOne;
  };
  const auto times = [&](const Part& x, const Part& y) -> Part {
    if (!x || !y) return std::nullopt;
    return is_one(*x) ? y : is_one(*y) ? x : Formula{"*", {*x, *y}};
  };
  const auto plus = [](const Part& x, const Part& y) -> Part {
    return !x ? y : !y ? x : Formula{"+", {*x, *y}};
  };
  const Part x = simplified(formula.arguments[0], presence_of);
  if (formula.arguments.size() == 1) return x ? Formula{formula.name, {*x}} : x;
  const Part y = simplified(formula.arguments[1], presence_of);
  if (formula.arguments.size() == 2) return formula.name == "*" ? times(x, y) : plus(x, y);
  const Part z = simplified(formula.arguments[2], presence_of);
  if (x && y && z && !is_one(*x) && !is_one(*y)) return Formula{"fma", {*x, *y, *z}};
  return plus(times(x, y), z);
}

}  // namespace mmalab
