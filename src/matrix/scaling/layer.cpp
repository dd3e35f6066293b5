#include "matrix/scaling/layer.h"

#include <algorithm>

#include "matrix/files/containers.h"
#include "matrix/files/matrix_file.h"
#include "matrix/files/matrix_path.h"
#include "matrix/scaling/layouts.h"
#include "matrix/scaling/recipes.h"

namespace mmalab {
namespace {

// What follows the layer's name in the name of each tensor; nullptr where there is none.
struct CheckpointLayout {
  const char* name;
  const char* weight;
  const char* scales;
  const char* factor;
  const char* input_factor;  // may be missing
  bool factors_divide;
  const char* scale;  // of the unit
  const char* input;  // the activations' usual format
  const char* input_recipe;
};

// The first whose tensors are all there wins.
constexpr auto kCheckpointLayouts = std::to_array<CheckpointLayout>({
    {"ModelOpt NVFP4", ".weight", ".weight_scale", ".weight_scale_2", ".input_scale", false,
     "ue4m3/16", "e2m1", "nvfp4-modelopt"},
    {"compressed-tensors NVFP4", ".weight_packed", ".weight_scale", ".weight_global_scale",
     ".input_global_scale", true, "ue4m3/16", "e2m1", "nvfp4-compressed-tensors"},
    {"compressed-tensors MXFP4", ".weight_packed", ".weight_scale", nullptr, nullptr, false,
     "ue8m0/32", "e2m1", "mx-even"},
    {"DeepSeek-V3 fp8", ".weight", nullptr, ".weight_scale_inv", nullptr, false, "", "e4m3",
     "fp8-deepseek-1x128"},
    {"DeepSeek-V3 fp8", ".weight", nullptr, ".scale", nullptr, false, "", "e4m3",
     "fp8-deepseek-1x128"},
    {"gpt-oss MXFP4", ".blocks", ".scales", nullptr, nullptr, false, "ue8m0/32", "e4m3",
     "mx-floor"},
    {"gpt-oss MXFP4", "_blocks", "_scales", nullptr, nullptr, false, "ue8m0/32", "e4m3",
     "mx-floor"},
    {"plain", ".weight", nullptr, nullptr, nullptr, false, "", "", ""},
});

// The bias gets a note, and the others are of attention's cache.
constexpr std::array kTensorsBesideTheProduct{".bias",    ".q_scale", ".k_scale",
                                              ".v_scale", ".k_bias",  ".v_bias"};

class LayerReader {
 public:
  LayerReader(const MatrixPath& path, std::string name)
      : path_(path), name_(std::move(name)), names_(names_in_container(path.file)) {}

  std::optional<Layer> read() const {
    if (has("")) return std::nullopt;
    for (const CheckpointLayout& layout : kCheckpointLayouts) {
      const auto is_there = [&](const char* suffix) { return suffix == nullptr || has(suffix); };
      if (is_there(layout.weight) && is_there(layout.scales) && is_there(layout.factor))
        return read(layout);
    }
    return std::nullopt;
  }

 private:
  bool has(const char* suffix) const { return std::ranges::count(names_, name_ + suffix) > 0; }

  // A slice is of the experts or of the rows, which a single number lacks.
  std::optional<Array> tensor(const char* suffix) const {
    if (suffix == nullptr || !has(suffix)) return std::nullopt;
    const std::string whole = concat(path_.file, ":", name_, suffix);
    const MappedReading only_the_slice(!path_.slice.empty());
    const Array array = read_matrix_file(whole);
    return path_.slice.empty() || array.size() == 1 ? array : sliced(array, path_.slice);
  }

  Layer read(const CheckpointLayout& layout) const {
    Layer layer{.layout = layout.name,
                .weight = tensor(layout.weight).value_or(Array()),
                .scales = tensor(layout.scales),
                .factor = tensor(layout.factor),
                .input_factor = tensor(layout.input_factor),
                .factors_divide = layout.factors_divide,
                .input_recipe = layout.input_recipe};
    require_known(layout, layer);
    if (layer.scales) layer.weight = with_blocks_unpacked(layer.weight, layer.scales);
    if (layer.scales && !layer.weight.format)
      layer.weight = unpacked_nibbles(layer.weight, format_named("e2m1"));
    if (!layer.input_recipe.empty() && layer.weight.format) {
      layer.usual = {.a = layout.input, .b = layer.weight.format->name, .scale = layout.scale};
    }
    std::vector<std::string> found;
    for (const char* suffix : {layout.weight, layout.scales, layout.factor, layout.input_factor}) {
      if (suffix != nullptr && has(suffix)) found.emplace_back(suffix + 1);
    }
    layer.notes.push_back(concat(name_, ": a ", layout.name, " layer of ",
                                 shape_text(layer.weight.shape), ", from its ", join(found)));
    for (const char* suffix : {".bias", "_bias"}) {
      if (has(suffix))
        layer.notes.push_back(
            concat(name_, suffix, " is not added unless it is given as the bias"));
    }
    return layer;
  }

  // Integer and other schemes use some of the same names, and a scale must never go unused.
  void require_known(const CheckpointLayout& layout, const Layer& layer) const {
    const auto refuse = [&](const std::string& why) {
      throw Error(path_.file, ": the layer ", quoted_text(name_),
                  " is in no layout that mmalab knows: ", why, "; name its tensors one by one");
    };
    for (const std::string& name : names_) {
      if (!name.starts_with(name_ + ".")) continue;
      const auto is_used = [&](const char* suffix) {
        return suffix != nullptr && name == name_ + suffix;
      };
      if (std::ranges::none_of(
              std::array{layout.weight, layout.scales, layout.factor, layout.input_factor},
              is_used) &&
          std::ranges::none_of(kTensorsBesideTheProduct, is_used)) {
        refuse("it also has " + name);
      }
    }
    const Array& weight = layer.weight;
    if (layer.scales && weight.item_bytes != 1) refuse("its weight is not packed in bytes");
    if (layer.scales && weight.format && weight.format->name != "e2m1")
      refuse("its weight is " + weight.format->name);
    if (!layer.scales && layer.factor && (!weight.format || weight.item_bytes != 1))
      refuse("its weight is not fp8");
    if (path_.slice.find(',') != std::string::npos ||
        (!layer.scales && layer.factor && !path_.slice.empty())) {
      throw Error(path_.file, ": ", path_.slice, " would part the weights of ", quoted_text(name_),
                  " from their scales");
    }
  }

  const MatrixPath& path_;
  std::string name_;
  std::vector<std::string> names_;
};

}  // namespace

std::optional<Layer> read_layer(const std::string& path) {
  const MatrixPath parts = split_matrix_path(path);
  return parts.name ? LayerReader(parts, *parts.name).read() : std::nullopt;
}

Operands with_layer(Operands operands, const Layer& layer) {
  const Scaling& asked = operands.scaling_b;
  const bool is_rescaled =
      operands.scale_b || operands.factor_b || asked.by || asked.reciprocal || asked.names_recipe();
  if (((layer.scales || layer.factor) && is_rescaled) || asked.swizzled) {
    throw Error("a ", layer.layout, " layer brings B's scales and factors itself");
  }
  operands.b = layer.weight;
  operands.transpose_b = true;
  if (layer.input_recipe.empty()) return operands;
  operands.scale_b = layer.scales;
  operands.factor_b = layer.factor;
  operands.scaling_b = {.reciprocal = layer.factors_divide};
  operands.usual = layer.usual;

  Scaling& scaling = operands.scaling_a;
  const auto& format = operands.a.format;
  if (format && format->bits() <= 8 && !format->is_integer()) operands.usual.a = format->name;
  if (!format || format->name == operands.usual.a || operands.scale_a ||
      (operands.factor_a && !layer.scales)) {
    if (layer.input_factor && !operands.factor_a) {
      operands.factor_a = layer.input_factor;
      scaling.reciprocal = layer.factors_divide;
    }
    return operands;
  }
  if (scaling.recipe.empty()) scaling.recipe = layer.input_recipe;
  if (layer.input_factor && !scaling.by) {
    const bool is_same_way = recipe_named(scaling.recipe).keeps_divisor == layer.factors_divide;
    scaling.by = is_same_way ? *layer.input_factor : reciprocals(*layer.input_factor);
  }
  return operands;
}

}  // namespace mmalab
