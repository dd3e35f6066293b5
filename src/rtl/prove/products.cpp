#include "rtl/prove/products.h"

#include "rtl/emit/verilog_text.h"
#include "rtl/prove/claims.h"
#include "rtl/verilator/verilated_model.h"
#include "support/random.h"

namespace mmalab::rtl {
namespace {

constexpr std::uint64_t kSimulatedPairs = 1'000'000;

int words_of(const CellPort& port) {
  return (port.bits() + 63) / 64;
}

Harness array_harness(const Cell& array) {
  Harness harness{.hint = "Keep the ports and the parameters of the built-in block."};
  Bindings connections;
  for (const CellPort& port : array.inputs) {
    std::vector<std::string> words(words_of(port));
    for (std::string& word : words) word = concat("inputs_i[", harness.inputs++, "]");
    connections.emplace_back(port.name, concat(port.bits(), "'(", packed_lanes(words), ")"));
  }
  connections.emplace_back(array.output.name, "product");
  harness.body = concat("  ", logic_type(array.output.bits()), " product;\n",
                        instances_text(array.module, array.parameters, {{"u_array", connections}}));
  harness.show("product", 0, array.output.bits());
  return harness;
}

// Dense, sparse and nearly full words, for long and short carry chains.
Wide random_factor(RandomStream& random, const CellPort& port) {
  Wide factor;
  const int density = random.between(0, 2);
  for (int i = 0; i < words_of(port); ++i) {
    std::uint64_t word = random.next();
    for (int round = density == 0 ? 0 : random.between(1, 6); round > 0; --round) {
      word &= random.next();
    }
    factor = shift_left(factor, 64) + (density == 2 ? ~word : word);
  }
  return low_bits(factor, port.bits());
}

template <typename Word>
Word product_of(const Multiplier& truncation, const Word& x, const Word& y) {
  return truncation.is_truncated() ? truncated_product(truncation, x, y) : x * y;
}

ProductCheck enumerate(const Cell& array, VerilatedModel& model) {
  const Multiplier truncation = truncation_of(array);
  ProductCheck check{.is_exhaustive = true};
  for (std::uint64_t x = 0; x >> array.inputs[0].bits() == 0; ++x) {
    for (std::uint64_t y = 0; y >> array.inputs[1].bits() == 0; ++y) {
      model.inputs()[0] = x;
      model.inputs()[1] = y;
      model.evaluate();
      ++check.pairs;
      if (model.outputs()[0] == product_of(truncation, x, y)) continue;
      check.wrong = {x, y};
      return check;
    }
  }
  return check;
}

ProductCheck simulate(const Cell& array, VerilatedModel& model) {
  const Multiplier truncation = truncation_of(array);
  ProductCheck check;
  while (check.pairs < kSimulatedPairs && !check.wrong) {
    RandomStream random(1, check.pairs++);
    const Wide x = random_factor(random, array.inputs[0]);
    const Wide y = random_factor(random, array.inputs[1]);
    std::uint64_t* next = model.inputs();
    for (int i = 0; i < words_of(array.inputs[0]); ++i) *next++ = x.limb(i);
    for (int i = 0; i < words_of(array.inputs[1]); ++i) *next++ = y.limb(i);
    model.evaluate();
    const Wide product = product_of(truncation, x, y);
    for (int i = 0; i < words_of(array.output); ++i) {
      if (model.outputs()[i] != product.limb(i)) check.wrong = {x, y};
    }
  }
  return check;
}

}  // namespace

ProductCheck check_products(const Cell& array, const Sources& blocks) {
  VerilatedModel model(needed_by({array.module}, blocks), array_harness(array));
  const bool is_small = array.inputs[0].bits() + array.inputs[1].bits() <= kMostEnumeratedBits;
  return is_small ? enumerate(array, model) : simulate(array, model);
}

}  // namespace mmalab::rtl
