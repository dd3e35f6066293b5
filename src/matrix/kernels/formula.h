// The little language of a schedule's steps and epilogues: names, calls, * and +.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mmalab {

// x * y is the call of "*", and x + y that of "+". A number is a name.
struct Formula {
  std::string name;
  std::vector<Formula> arguments;

  bool operator==(const Formula&) const = default;

  // How often the bare name occurs.
  int uses(std::string_view variable) const;
  // Without blanks, and with no more brackets than parse_formulas() needs.
  std::string text() const;
};

// Formulas with blanks between them. Throws Error with the place of a fault.
std::vector<Formula> parse_formulas(std::string_view text);

// One formula of those variables, with *, +, fma(x, y, z), and out(x) or FORMAT(x) to round. It
// must use the first variable. Throws Error otherwise.
Formula parse_arithmetic(std::string_view text, const std::vector<std::string>& variables);

// An absent variable takes its term with it: x + absent is x, and x * absent is absent.
enum class Presence { kAbsent, kOne, kAny };

// The formula without absent terms and without multiplications by 1; nothing if all is absent.
std::optional<Formula> simplified(const Formula& formula,
                                  const std::function<Presence(const std::string&)>& presence_of);

}  // namespace mmalab
