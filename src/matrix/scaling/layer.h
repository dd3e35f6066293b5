// A linear layer of a checkpoint: its weight, with the scales and factors that go with it.
#pragma once

#include "matrix/gemm/product.h"

namespace mmalab {

struct Layer {
  std::string layout;  // such as "ModelOpt NVFP4"
  Array weight;        // N x K, unpacked
  std::optional<Array> scales;
  std::optional<Array> factor;
  std::optional<Array> input_factor;  // calibrated, for the activations
  bool factors_divide = false;
  std::string input_recipe;
  UnitQuery usual;                 // the formats that it runs in
  std::vector<std::string> notes;  // what was found, for the user to check
};

// CHECKPOINT:NAME, or CHECKPOINT:NAME[EXPERT]. Nothing if the path names a plain array, or no layer
// that the checkpoint has. Throws Error for a layer in an unknown layout.
std::optional<Layer> read_layer(const std::string& path);

// With the layer as B. It gives A whatever scaling the user has not.
Operands with_layer(Operands operands, const Layer& layer);

}  // namespace mmalab
