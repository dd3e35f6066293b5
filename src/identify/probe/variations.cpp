#include "identify/probe/variations.h"

#include "vectors/stimulus/codes.h"

namespace mmalab {
namespace {

Code varied_code(const Format& format, Code code, RandomStream& random) {
  const auto exponent = exponent_of(format, code);
  if (!exponent || random.one_in(4)) return negated_code(format, code);
  if (random.one_in(2)) return scaled_code(format, code, random.pick(std::array{-2, -1, -1, 1, 2}));
  const Pattern pattern = random.pick(kAllPatterns);
  return code_near(format, (code & format.sign_mask()) != 0, *exponent,
                   draw_fraction(format, pattern, random));
}

void move_or_copy_lane(const Unit& unit, Dot& dot, std::size_t from, RandomStream& random) {
  // A longer row could need another scale.
  const int lanes = std::max(static_cast<int>(dot.a.size()), unit.scale ? 1 : unit.n_fma);
  const std::size_t to = random.between(0, lanes - 1);
  const bool copies = random.one_in(2);
  for (auto* codes : {&dot.a, &dot.b}) {
    codes->resize(std::max(codes->size(), to + 1));
    std::swap((*codes)[from], (*codes)[to]);
    if (copies) (*codes)[from] = (*codes)[to];
  }
}

}  // namespace

Dot variation_of(const Unit& unit, Dot dot, RandomStream& random) {
  for (int changes = random.between(1, 4); changes > 0; --changes) {
    std::vector<std::size_t> used;
    for (std::size_t lane = 0; lane < dot.a.size(); ++lane) {
      if (dot.a[lane] != 0) used.push_back(lane);
    }
    if (used.empty() || (dot.c != 0 && random.one_in(4))) {
      dot.c = varied_code(unit.c_format(), dot.c, random);
      continue;
    }
    const std::size_t lane = random.pick(used);
    if (random.one_in(5)) {
      move_or_copy_lane(unit, dot, lane, random);
    } else if (random.one_in(2)) {
      dot.a[lane] = varied_code(unit.a, dot.a[lane], random);
    } else {
      dot.b[lane] = varied_code(unit.b, dot.b[lane], random);
    }
  }
  return dot;
}

}  // namespace mmalab
