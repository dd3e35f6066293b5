#include "matrix/verify/scalings.h"

#include "matrix/scaling/quantiser.h"

namespace mmalab {
namespace {

constexpr std::size_t kScalesOfATile = 512;

// Whether the operand has yet to be quantised, in a way that the user has left open.
bool is_open_to_recipes(const Operands& operands, const Unit& unit, bool is_b) {
  const Array& array = is_b ? operands.b : operands.a;
  return array.format && array.format->bits() > 8 &&
         !(is_b ? operands.scale_b : operands.scale_a) &&
         (is_b ? operands.scaling_b : operands.scaling_a).recipe.empty() &&
         (unit.scale || !(is_b ? operands.factor_b : operands.factor_a));
}

void add_recipes(const Unit& unit, std::vector<ScalingGuess>& guesses) {
  const Operands given = guesses.front().operands;
  const bool of_a = is_open_to_recipes(given, unit, false);
  const bool of_b = is_open_to_recipes(given, unit, true);
  if ((!of_a && !of_b) || unit.a.bits() > 8 || unit.a.is_integer()) return;
  const ScaleRecipe* usual = &recipe_for({.scale = unit.scale});
  const auto add = [&](std::string_view for_a, std::string_view for_b) {
    ScalingGuess guess{given, {}, 1};
    std::string& a = guess.operands.scaling_a.recipe;
    std::string& b = guess.operands.scaling_b.recipe;
    if (of_a) a = for_a;
    if (of_b) b = for_b;
    guess.options.emplace_back(
        "quantise", a == b ? a : concat(a.empty() ? "none" : a, ",", b.empty() ? "none" : b));
    guesses.push_back(std::move(guess));
  };
  for (const ScaleRecipe& recipe : scale_recipes()) {
    if (recipe.family != usual->family || (unit.scale && &recipe == usual)) continue;
    add(recipe.name, recipe.name);
  }
  // Activations by rows of 128, and weights by squares.
  if (unit.scale || !of_a || !of_b) return;
  add("fp8-deepgemm-1x128", "fp8-deepgemm-128x128");
  add("fp8-deepgemm-1x128-pow2", "fp8-deepgemm-128x128-pow2");
  add("fp8-deepseek-1x128", "fp8-deepgemm-128x128");
}

// Each guess so far, once more with the flag.
void add_flag(bool is_b, bool Scaling::*flag, const char* name,
              std::vector<ScalingGuess>& guesses) {
  for (std::size_t i = 0, count = guesses.size(); i < count; ++i) {
    ScalingGuess guess = guesses[i];
    (is_b ? guess.operands.scaling_b : guess.operands.scaling_a).*flag = true;
    guess.options.emplace_back(concat(name, is_b ? "-b" : "-a"), "");
    ++guess.rarity;
    guesses.push_back(std::move(guess));
  }
}

}  // namespace

std::vector<ScalingGuess> scalings_for(const Operands& operands, const Unit& unit,
                                       bool names_formats) {
  std::vector<ScalingGuess> guesses{{operands}};
  if (names_formats || (unit.scale && unit.a == unit.b)) add_recipes(unit, guesses);
  for (const bool is_b : {false, true}) {
    if (is_b && !operands.usual.b.empty()) continue;  // a checkpoint's layout is known
    const Scaling& scaling = is_b ? operands.scaling_b : operands.scaling_a;
    const auto& scales = is_b ? operands.scale_b : operands.scale_a;
    if (scales && !scaling.swizzled && scales->size() % kScalesOfATile == 0) {
      add_flag(is_b, &Scaling::swizzled, "swizzled", guesses);
    }
    if ((is_b ? operands.factor_b : operands.factor_a) && !scaling.reciprocal) {
      add_flag(is_b, &Scaling::reciprocal, "reciprocal", guesses);
    }
  }
  return guesses;
}

}  // namespace mmalab
