// How libraries choose scales and round elements, operation by operation in fp32.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "model/formats/format.h"

namespace mmalab {

struct ScaleRecipe {
  enum class Family { kMx, kNvfp4, kFp8 };
  // What shares an fp8 factor. Block scales follow the unit.
  enum class Group { kTensor, kRow, kRunOfRow, kSquare };

  struct Context {
    const Format& input;
    const Format& element;
    const Format& scale;
    float top;     // the element format's largest value
    float factor;  // NVFP4's, as the library keeps it
  };

  std::string_view name;
  Family family;
  // A group's scale, from its largest magnitude.
  float (*scale_for)(float peak, const Context&);
  // An element before its cast.
  double (*element_for)(double x, float scale, const Context&);
  // NVFP4's factor, from the tensor's largest magnitude and the largest scaled element.
  float (*factor_for)(float peak, float range) = nullptr;
  bool keeps_divisor = false;  // its fp32 factor is the reciprocal of the one that multiplies
  Group group = Group::kTensor;
};

// Each family's default comes first.
std::span<const ScaleRecipe> scale_recipes();
// "mx-" may be left out. Throws Error, with the names that exist.
const ScaleRecipe& recipe_named(std::string_view name);
// Such as "ue8m0/32"; empty for fp8.
const char* usual_scale(const ScaleRecipe& recipe);

}  // namespace mmalab
