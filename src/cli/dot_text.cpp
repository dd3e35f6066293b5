#include "cli/dot_text.h"

#include "cli/console.h"
#include "model/blocks/value.h"

namespace mmalab {
namespace {

// A short decimal, or else a hex float, which shows the bits.
std::string value_text(const Format& format, Code code) {
  constexpr std::size_t kLongestDecimal = 9;
  std::string decimal = decimal_text(format, code);
  if (decimal.size() <= kLongestDecimal || format.is_integer() ||
      decimal.find('x') != std::string::npos) {
    return decimal;
  }
  return number_text("%a", to_double(format, code));
}

}  // namespace

std::string terms_text(const RowFormats& formats, const Dot& dot) {
  constexpr std::size_t kMostShown = 8;
  std::vector<std::string> terms;
  if (dot.c != 0) terms.push_back("c = " + value_text(formats.c, dot.c));
  for (std::size_t lane = 0; lane < dot.a.size(); ++lane) {
    if (dot.a[lane] == 0 && dot.b[lane] == 0) continue;
    if (terms.size() == kMostShown) {
      terms.emplace_back("...");
      break;
    }
    terms.push_back(concat("[", lane, "] ", value_text(formats.a, dot.a[lane]), " * ",
                           value_text(formats.b, dot.b[lane])));
    if (!formats.scale) continue;
    for (const auto* scales : {&dot.scale_a, &dot.scale_b}) {
      if (scales->empty()) continue;
      terms.back() +=
          " * " + value_text(formats.scale->format, (*scales)[lane / formats.scale->lanes]);
    }
  }
  return concat(terms.empty() ? "zeros" : join(terms), " (K = ", dot.a.size(), ")");
}

std::string result_text(const Format& format, Code d) {
  return concat(to_hex(d, format.bits()), " (", value_text(format, d), ")");
}

std::string formats_text(const RowFormats& formats) {
  return concat(formats.a.name, formats.a == formats.b ? "" : "," + formats.b.name,
                formats.scale ? " x " + scale_text(*formats.scale) : "",
                formats.c == formats.d ? "" : " + " + formats.c.name, " -> ", formats.d.name);
}

}  // namespace mmalab
