// An unsigned array multiplier: a row of partial products for each bit of y, each added to the sum
// of the rows above it. Exact, unless the block leaves rows or columns out.
#pragma once

#include "model/blocks/multiply.h"
#include "sc/signals/module.h"

namespace mmalab::sc {

class MmaMultiplierArray : public Module {
 public:
  Input<Bits> x_i;
  Input<Bits> y_i;
  Signal<Bits> product_o;

  SC_HAS_PROCESS(MmaMultiplierArray);
  MmaMultiplierArray(const sc_core::sc_module_name& module_name, const Multiplier& block);
  const char* kind() const override { return "MmaMultiplierArray"; }

 private:
  struct Row {
    int index;     // the bit of y that enables it
    Bits columns;  // those in which it has an AND gate
    Bits partial_products;
  };

  void sum_rows();
  void list_nets(std::vector<Net>& list) const override;

  std::vector<Row> rows_;
};

}  // namespace mmalab::sc
