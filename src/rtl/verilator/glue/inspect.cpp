// Follows entry.cpp in a model that was verilated with --public-flat-rw, and lists its signals.
#include "verilated_syms.h"

namespace {

using Visit = void(void* list, const char* name, int bits, const void* value);

// A memory shows only so many words of each dimension.
constexpr int kMostElements = 256;

void visit_elements(const VerilatedVar& variable, const std::string& name, int dimension,
                    void* value, Visit* visit, void* list) {
  if (dimension > variable.udims()) {
    return visit(list, name.c_str(), variable.packed().elements(), value);
  }
  const int low = variable.low(dimension);
  for (int i = low; i <= variable.high(dimension) && i - low < kMostElements; ++i) {
    visit_elements(variable, name + "[" + std::to_string(i) + "]", dimension + 1,
                   variable.datapAdjustIndex(value, dimension, i), visit, list);
  }
}

}  // namespace

extern "C" __attribute__((visibility("default"))) void mmalab_inspect(void* handle, Visit* visit,
                                                                      void* list) {
  for (const auto& [path, scope] : *static_cast<Simulation*>(handle)->context.scopeNameMap()) {
    if (scope->varsp() == nullptr) continue;
    for (const auto& [name, variable] : *scope->varsp()) {
      const bool is_bits = variable.vltype() >= VLVT_UINT8 && variable.vltype() <= VLVT_WDATA;
      if (!is_bits || variable.isParam()) continue;
      visit_elements(variable, std::string(path) + "." + name, 1, variable.datap(), visit, list);
    }
  }
}
