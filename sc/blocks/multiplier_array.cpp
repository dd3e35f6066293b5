#include "sc/blocks/multiplier_array.h"

namespace mmalab::sc {

MmaMultiplierArray::MmaMultiplierArray(const sc_core::sc_module_name& module_name,
                                       const Multiplier& block)
    : Module(module_name),
      x_i("x_i", block.x.width()),
      y_i("y_i", block.y.width()),
      product_o("product_o", block.width()) {
  for (int index = block.y_ignored_bits; index < block.y.width(); ++index) {
    const int first_column = std::max(index + block.x_ignored_bits, block.dropped_columns);
    rows_.push_back({index, ~Bits::low_ones(block.width(), first_column), Bits(block.width())});
  }
  SC_METHOD(sum_rows);
  reads(x_i, y_i);
  drives(product_o);
}

void MmaMultiplierArray::sum_rows() {
  const int width = product_o.read().width();
  const Bits x = x_i.read().resized(width);
  const Bits& y = y_i.read();
  Bits sum(width);
  for (Row& row : rows_) {
    row.partial_products = (x << row.index & row.columns).gated(y[row.index]);
    sum = sum + row.partial_products;
  }
  product_o.write(sum);
}

void MmaMultiplierArray::list_nets(std::vector<Net>& list) const {
  for (const Row& row : rows_) {
    list.push_back({"row" + std::to_string(row.index), &row.partial_products});
  }
  Module::list_nets(list);
}

}  // namespace mmalab::sc
