#include "identify/diff/shrink.h"

#include <cstdlib>

#include "support/counts.h"
#include "vectors/stimulus/codes.h"

namespace mmalab {
namespace {

// The fraction and the padding, or all of an integer.
Code detail_of(const Format& format, Code code) {
  return low_bits(code,
                  format.is_integer() ? format.bits() : format.frac_bits + format.padding_bits);
}

class SmallerDots {
 public:
  SmallerDots(const Unit& unit, const Dot& dot, std::vector<Dot>& found)
      : unit_(unit), dot_(dot), size_(size_of(unit, dot)), found_(found) {}

  // Stretches of lanes, from all of them down to one, are cleared or cut out.
  void with_fewer_terms() {
    constexpr int kMostStretches = 64;
    offer([](Dot& dot) { dot.c = 0; });
    for (int length = size_.depth;; length = (length + 1) / 2) {
      for (int first = 0; first < size_.depth; first += length) {
        const int end = std::min(first + length, size_.depth);
        offer([&](Dot& dot) {
          for (auto* codes : {&dot.a, &dot.b}) {
            std::fill(codes->begin() + first, codes->begin() + end, 0);
          }
        });
        if (length < size_.depth) offer([&](Dot& dot) { cut_out(dot, first, end); });
      }
      if (length == 1 || size_.depth / length >= kMostStretches) return;
    }
  }

  void with_plainer_values() {
    offer([&](Dot& dot) {
      for (Code& code : dot.a) code -= detail_of(unit_.a, code);
      for (Code& code : dot.b) code -= detail_of(unit_.b, code);
    });
    offer([&](Dot& dot) {
      for (Code& code : dot.a) code = code == 0 ? 0 : negated_code(unit_.a, code);
      if (dot.c != 0) dot.c = negated_code(unit_.c_format(), dot.c);
    });
    offer([&](Dot& dot) {
      for (int lane = 0; lane < size_.depth; ++lane) move_to_a(dot, lane);
    });
    simplify_code(unit_.c_format(), [](Dot& dot) -> Code& { return dot.c; });
    rescale(exponent_of(unit_.c_format(), dot_.c));
    constexpr int kMostLanesOneByOne = 16;
    for (int lane = 0, done = 0; lane < size_.depth && done < kMostLanesOneByOne; ++lane) {
      if (dot_.a[lane] == 0 && dot_.b[lane] == 0) continue;
      ++done;
      simplify_code(unit_.a, [&](Dot& dot) -> Code& { return dot.a[lane]; });
      simplify_code(unit_.b, [&](Dot& dot) -> Code& { return dot.b[lane]; });
      offer([&](Dot& dot) { move_to_a(dot, lane); });
      rescale(exponent_of(unit_.a, dot_.a[lane]));
      rescale(exponent_of(unit_.b, dot_.b[lane]));
    }
    for (std::size_t i = 0; i < std::max(dot_.scale_a.size(), dot_.scale_b.size()); ++i) {
      for (const auto scales : {&Dot::scale_a, &Dot::scale_b}) {
        if (!unit_.scale || (dot_.*scales).empty()) continue;
        simplify_code(unit_.scale->format, [&](Dot& dot) -> Code& { return (dot.*scales)[i]; });
      }
    }
  }

 private:
  template <typename Change>
  void offer(const Change& change) {
    Dot candidate = dot_;
    change(candidate);
    if (size_of(unit_, candidate) < size_) found_.push_back(std::move(candidate));
  }

  void cut_out(Dot& dot, int first, int end) const {
    for (auto* codes : {&dot.a, &dot.b}) codes->erase(codes->begin() + first, codes->begin() + end);
    if (!unit_.scale) return;
    const int lanes = unit_.scale->lanes;
    for (auto* codes : {&dot.scale_a, &dot.scale_b}) {
      if (codes->empty()) continue;
      const int gone = static_cast<int>(codes->size() - parts_in(dot.a.size(), lanes));
      const auto from = std::min(codes->begin() + parts_in(first, lanes), codes->end() - gone);
      codes->erase(from, from + gone);
    }
  }

  // The same product, with b positive and near 1.
  void move_to_a(Dot& dot, int lane) const {
    const int shift = exponent_of(unit_.b, dot.b[lane]).value_or(0);
    dot.a[lane] = scaled_code(unit_.a, dot.a[lane], shift);
    dot.b[lane] = scaled_code(unit_.b, dot.b[lane], -shift);
    if ((dot.b[lane] & unit_.b.sign_mask()) == 0) return;
    dot.a[lane] = negated_code(unit_.a, dot.a[lane]);
    dot.b[lane] = negated_code(unit_.b, dot.b[lane]);
  }

  // Divides c, and every a or every b, by 2^exponent.
  void rescale(std::optional<int> exponent) {
    if (exponent.value_or(0) == 0) return;
    const int shift = -exponent.value_or(0);
    for (const bool in_a : {true, false}) {
      offer([&](Dot& dot) {
        for (Code& code : in_a ? dot.a : dot.b) {
          code = scaled_code(in_a ? unit_.a : unit_.b, code, shift);
        }
        dot.c = scaled_code(unit_.c_format(), dot.c, shift);
      });
    }
  }

  template <typename Place>
  void simplify_code(const Format& format, const Place& place) {
    offer([&](Dot& dot) { place(dot) = code_near(format, false, 0); });
    offer([&](Dot& dot) { place(dot) &= ~format.sign_mask(); });
    offer([&](Dot& dot) { place(dot) -= detail_of(format, place(dot)); });
    const int width = bit_length(detail_of(format, ~Code{0}));
    offer([&](Dot& dot) { place(dot) -= low_bits(place(dot), width / 2); });
    offer([&](Dot& dot) { place(dot) -= detail_of(format, place(dot) & (0 - place(dot))); });
    offer([&](Dot& dot) { place(dot) -= std::bit_floor(detail_of(format, place(dot))); });
  }

  const Unit& unit_;
  const Dot& dot_;
  DotSize size_;
  std::vector<Dot>& found_;
};

}  // namespace

DotSize size_of(const Unit& unit, const Dot& dot) {
  DotSize size{.terms = dot.c != 0 ? 1 : 0, .depth = static_cast<int>(dot.a.size())};
  const auto count = [&](const Format& format, Code code, int weight) {
    if (code == 0) return;
    size.fraction_ones += std::popcount(detail_of(format, code));
    const int sign = (code & format.sign_mask()) != 0 ? 1 : 0;
    size.oddness += weight * (sign + std::abs(exponent_of(format, code).value_or(0)));
  };
  count(unit.c_format(), dot.c, 1);
  for (std::size_t lane = 0; lane < dot.a.size(); ++lane) {
    size.terms += dot.a[lane] != 0 || dot.b[lane] != 0 ? 1 : 0;
    count(unit.a, dot.a[lane], 1);
    count(unit.b, dot.b[lane], 2);  // b = 1 reads best
  }
  if (!unit.scale) return size;
  for (const auto* scales : {&dot.scale_a, &dot.scale_b}) {
    for (const Code code : *scales) count(unit.scale->format, code, 1);
  }
  return size;
}

std::vector<Dot> shrink(const Unit& unit, std::vector<Dot> dots, const BatchTest& test,
                        int most_rounds) {
  enum class Phase { kTerms, kValues, kDone };
  std::vector<Phase> phases(dots.size(), Phase::kTerms);
  for (int round = 0; round < most_rounds; ++round) {
    std::vector<Dot> candidates;
    std::vector<std::size_t> ends;
    for (std::size_t i = 0; i < dots.size(); ++i) {
      SmallerDots smaller(unit, dots[i], candidates);
      if (phases[i] != Phase::kDone) smaller.with_fewer_terms();
      if (phases[i] == Phase::kValues) smaller.with_plainer_values();
      ends.push_back(candidates.size());
    }
    const std::vector<bool> holds = candidates.empty() ? std::vector<bool>{} : test(candidates);
    bool goes_on = false;
    for (std::size_t i = 0, next = 0; i < dots.size(); ++i) {
      bool improved = false;
      for (DotSize least = size_of(unit, dots[i]); next < ends[i]; ++next) {
        if (!holds[next] || size_of(unit, candidates[next]) >= least) continue;
        dots[i] = std::move(candidates[next]);
        least = size_of(unit, dots[i]);
        improved = true;
      }
      if (!improved) phases[i] = phases[i] == Phase::kTerms ? Phase::kValues : Phase::kDone;
      goes_on |= phases[i] != Phase::kDone;
    }
    if (!goes_on) break;
  }
  return dots;
}

}  // namespace mmalab
