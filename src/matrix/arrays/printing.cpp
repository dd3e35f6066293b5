#include "matrix/arrays/printing.h"

#include <algorithm>
#include <cmath>

namespace mmalab {

void Printing::see(std::string_view number) {
  constexpr int kMostDigits = 1000;
  if (number.find_first_of("xXnN") != std::string_view::npos) return;  // hex, inf or nan
  const std::size_t mark = number.find_first_of("eEdD");
  int digits = 0;
  std::optional<int> after_point;
  for (const char c : number.substr(0, std::min<std::size_t>(mark, kMostDigits))) {
    if (c == '.' || c == ',') after_point = 0;
    if (c < '0' || c > '9') continue;
    if (digits > 0 || c != '0') ++digits;
    if (after_point) ++*after_point;
  }
  significant = std::max(significant, digits);
  std::int64_t places = after_point.value_or(0);
  if (mark != std::string_view::npos) {
    std::string_view exponent = number.substr(mark + 1);
    if (exponent.starts_with('+')) exponent.remove_prefix(1);
    places -=
        std::clamp<std::int64_t>(parse_integer(exponent).value_or(0), -kMostDigits, kMostDigits);
  } else if (places == 0) {
    return;
  }
  decimals = std::max(decimals.value_or(-kMostDigits), static_cast<int>(places));
}

bool Printing::could_show(double value, double shown) const {
  if (!decimals || !std::isfinite(value) || !std::isfinite(shown)) return false;
  if (value == 0 && shown == 0) return std::signbit(value) == std::signbit(shown);
  const double size = std::abs(shown);
  double place = -*decimals;
  if (size != 0) place = std::max(place, std::floor(std::log10(size)) + 1 - significant);
  const double half_digit = std::pow(10.0, place) / 2;
  // `shown` is itself a rounded decimal. Digits beyond a double's leave no room at all.
  const double spacing = std::nextafter(size, HUGE_VAL) - size;
  return std::abs(value - shown) <= (half_digit > spacing ? half_digit + spacing : 0);
}

std::string Printing::digits_text() const {
  const std::string digits = concat(significant, " significant digit", significant == 1 ? "" : "s");
  if (decimals.value_or(0) <= 0) return "at most " + digits;
  return concat("at most ", decimals.value_or(0), decimals == 1 ? " decimal" : " decimals", " and ",
                digits);
}

}  // namespace mmalab
