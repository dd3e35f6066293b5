#include "tb/bounds/referee.h"

#include <cmath>
#include <limits>

#include "model/engine/ref.h"
#include "vectors/explain/outcome.h"
#include "vectors/stimulus/stimulus.h"

namespace mmalab {
namespace {

template <typename AnyDot, typename Visit>
void for_each_code(const Unit& unit, AnyDot& dot, const Visit& visit) {
  visit(unit.c_format(), dot.c);
  for (auto& code : dot.a) visit(unit.a, code);
  for (auto& code : dot.b) visit(unit.b, code);
  if (!unit.scale) return;
  for (auto& code : dot.scale_a) visit(unit.scale->format, code);
  for (auto& code : dot.scale_b) visit(unit.scale->format, code);
}

long double long_value(const Format& format, Code code) {
  const auto term = decode(format, code);
  if (!term.is_finite()) return INFINITY;
  const long double size =
      std::ldexp(static_cast<long double>(term.significand), term.exponent - format.frac_bits);
  return term.negative ? -size : size;
}

}  // namespace

Referee::Referee(BoundQuestion question)
    : question_(std::move(question)),
      bound_(derive_bound(question_)),
      relative_(bound_.relative.total().value()),
      absolute_(bound_.absolute.total().value()),
      engine_(make_ref_engine(question_.unit)) {}

const Format& Referee::result_format() const {
  return question_.schedule.out ? *question_.schedule.out : question_.unit.acc;
}

// Floating point, with a margin for its own error, settles most vectors.
std::optional<double> Referee::used_by(const Dot& dot) const {
  const Unit& unit = question_.unit;
  bool belongs = question_.has_c || dot.c == 0;
  for_each_code(unit, dot, [&](const Format& format, Code code) {
    belongs = belongs && belongs_to(question_.operands, format, code);
  });
  if (!belongs) return std::nullopt;
  long double exact = long_value(unit.c_format(), dot.c);
  long double size = std::abs(exact);
  for (std::size_t k = 0; k < dot.a.size(); ++k) {
    long double product = long_value(unit.a, dot.a[k]) * long_value(unit.b, dot.b[k]);
    for (const auto* scales : {&dot.scale_a, &dot.scale_b}) {
      if (unit.scale && !scales->empty())
        product *= long_value(unit.scale->format, (*scales)[k / unit.scale->lanes]);
    }
    exact += product;
    size += std::abs(product);
  }
  const long double doubt = size * static_cast<long double>(2 * dot.a.size() + 16) *
                            std::numeric_limits<long double>::epsilon();
  const long double safe =
      bound_.safe_exponent ? std::ldexp(1.0L, *bound_.safe_exponent) : INFINITY;
  if (size - doubt > safe) return std::nullopt;

  const Code d = question_.schedule == Schedule()
                     ? engine_->evaluate_one(dot)
                     : trace_element(question_.problem_of(dot), {}).back().result;
  const long double error = std::abs(long_value(result_format(), d) - exact);
  const long double allowed = relative_.double_below() * size + absolute_.double_below();
  if (size + doubt < safe && error + doubt < allowed) return static_cast<double>(error / allowed);
  // These sums are short enough to be exact.
  if (unit.wiring == Wiring::kInteger && unit.acc.bits() <= 32 && size < safe && error == 0)
    return 0;
  return used_exactly(dot, d);
}

std::optional<double> Referee::used_exactly(const Dot& dot, Code d) const {
  Real exact(question_.unit.c_format(), dot.c);
  Real size = exact.abs();
  for (std::size_t k = 0; k < dot.a.size(); ++k) {
    const Real product = exact_product(question_.unit, dot, k);
    exact = exact + product;
    size = size + product.abs();
  }
  if (bound_.safe_exponent && power_of_two(*bound_.safe_exponent) < size) return std::nullopt;
  const Real error = (Real(result_format(), d) - exact).abs();
  if (!error.is_finite()) return INFINITY;
  return error.is_zero() ? 0 : (error / (relative_ * size + absolute_)).double_above();
}

Tally Referee::search(std::uint64_t seed, std::size_t count) const {
  const Unit& unit = question_.unit;
  Tally tally;
  Dot hardest = zero_dot(unit, question_.depth);
  const auto judge = [&](const Dot& dot) -> std::size_t {
    const auto used = used_by(dot);
    if (used && *used >= tally.worst) std::tie(tally.worst, hardest) = std::tie(*used, dot);
    return used ? 1 : 0;
  };

  const StimulusOptions stimulus{seed, StimulusKind::kHard, static_cast<int>(question_.depth)};
  for (std::uint64_t index = 0; index < 4 * count && tally.hard < count; ++index) {
    Dot dot = stimulus_at(unit, stimulus, index);
    if (!question_.has_c) dot.c = 0;
    // A subnormal that the question excludes moves up into the least binade.
    for_each_code(unit, dot, [&](const Format& format, Code& code) {
      if (belongs_to(question_.operands, format, code)) return;
      code |= Code{1} << (format.frac_bits + format.padding_bits);
      if (!belongs_to(question_.operands, format, code)) code = 0;
    });
    tally.hard += judge(dot);
  }
  for (const BoundPart part : {BoundPart::kRelative, BoundPart::kAbsolute})
    judge(find_witness(question_, bound_, part).dot);

  const auto codes =
      static_cast<int>(1 + 2 * hardest.a.size() + hardest.scale_a.size() + hardest.scale_b.size());
  RandomStream random(seed, 2);
  for (std::size_t step = 0; step < 100 + count / 8; ++step) {
    Dot dot = hardest;
    int place = random.between(0, codes - 1);
    for_each_code(unit, dot, [&](const Format& format, Code& code) {
      if (place-- == 0) code ^= Code{1} << random.between(0, format.bits() - 1);
    });
    // Errors add up where lanes are alike.
    if (random.one_in(4)) {
      const auto lane = [&] { return random.between(0, static_cast<int>(dot.a.size()) - 1); };
      const int from = lane();
      const int to = lane();
      dot.a[to] = dot.a[from];
      dot.b[to] = dot.b[from];
    }
    dot.position = random.next();
    tally.climbed += judge(dot);
  }
  return tally;
}

void Referee::weaken(BoundPart part) {
  const Real attained = find_witness(question_, bound_, part).attained;
  (part == BoundPart::kRelative ? relative_ : absolute_) =
      attained - attained.times_power_of_two(-20);
}

}  // namespace mmalab
