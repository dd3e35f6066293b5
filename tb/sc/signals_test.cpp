// Bits against SystemC's own integers, and the rules of signals and ports.
#include "sc/blocks/adder_tree.h"
#include "sc/blocks/shift_right.h"
#include "support/random.h"
#include "tb/sc/kernel.h"

namespace mmalab::sc {
namespace {

sc_dt::sc_bv_base vector_of(const Bits& bits) {
  sc_dt::sc_bv_base vector(bits.width());
  bits.store(vector, 0);
  return vector;
}

// Long runs of ones and zeros make carries travel.
sc_dt::sc_unsigned random_number(int width, RandomStream& random) {
  sc_dt::sc_unsigned number(width);
  bool bit = random.one_in(2);
  const int run = random.pick(std::array{2, 10, 200});
  for (int i = 0; i < width; ++i) number[i] = bit ^= random.one_in(run);
  return number;
}

TEST(Bits, AgreeWithScUnsignedAtEveryWidth) {
  for (int width = 1; width <= 200; ++width) {
    RandomStream random(1, width);
    for (int trial = 0; trial < 8; ++trial) {
      const sc_dt::sc_unsigned p = random_number(width, random);
      const sc_dt::sc_unsigned q = random_number(width, random);
      const auto bits_of = [&](const auto& number, int bits) {
        sc_dt::sc_unsigned cut(bits);
        cut = number;
        sc_dt::sc_bv_base vector(bits);
        vector = cut;
        EXPECT_EQ(vector_of(Bits(vector, 0, bits)), vector);
        return Bits(vector, 0, bits);
      };
      const Bits x = bits_of(p, width);
      const Bits y = bits_of(q, width);
      const int places = random.between(0, width + 70);
      const int other = random.between(1, 200);
      sc_dt::sc_signed as_signed(width);
      as_signed = p;
      ASSERT_EQ(x + y, bits_of(p + q, width));
      ASSERT_EQ(-x, bits_of(-p, width));
      ASSERT_EQ(x & y, bits_of(p & q, width));
      ASSERT_EQ(x | ~y, bits_of(p | ~q, width));
      ASSERT_EQ(x << places, bits_of(p << places, width));
      ASSERT_EQ(x >> places, bits_of(p >> places, width));
      ASSERT_EQ(x.slice(places, other), bits_of(p >> places, other));
      ASSERT_EQ(x.sign_extended(width + other), bits_of(as_signed, width + other));
      ASSERT_EQ(x[places], places < width && p.test(places));
      ASSERT_EQ(x == y, p == q);
      ASSERT_EQ(Bits(other).load(x), (p >> other) == 0);
    }
  }
}

using Signals = KernelTest;

TEST_F(Signals, RefuseAValueThatDoesNotFit) {
  Signal<Bits> narrow("narrow", 4);
  Signal<Bits> wide("wide", 100);
  Signal<TermBits> term("term", WireType{1, 3, -8, 7});
  narrow.write(Bits(200, 15));
  term.write({Kind::kFinite, false, {true, -8}, Bits(4, 15)});
  EXPECT_EQ(error_of([&] { narrow.write(Bits(5, 16)); }),
            "narrow: the value 5'h10 does not fit this signal of 4 bits");
  EXPECT_NE(error_of([&] { wide.write(Bits(101, 1) << 100); }), "no error");
  EXPECT_NE(error_of([&] { term.write({Kind::kFinite, false, {true, 8}, Bits(4)}); }), "no error");
}

TEST_F(Signals, ABlockWorksOnItsOwn) {
  Signal<Bits> value("value", 8);
  Signal<Bits> distance("distance", 6);
  MmaShiftRight shifter("shifter", 8, 2, 6);
  shifter.value_i(value);
  shifter.distance_i(distance);
  for (unsigned x = 0; x < 256; x += 7) {
    for (int places = 0; places < 24; ++places) {
      value.write(Bits(8, x));
      distance.write(Bits(6, places));
      settle();
      const std::uint64_t exact = std::uint64_t{x} << 34 >> places;  // 32 bits below the window
      ASSERT_EQ(shifter.value_o.read().word(), exact >> 32);
      ASSERT_EQ(shifter.guard_o.read(), bit_at(exact, 31));
      ASSERT_EQ(shifter.sticky_o.read(), low_bits(exact, 31) != 0);
      ASSERT_EQ(shifter.lost_o.read().word(), low_bits(exact, 32) << places >> 34);
    }
  }
}

TEST_F(Signals, ACombinationalLoopIsAnError) {
  Signal<Bits> x("x", 8);
  MmaAdderNode adder("adder", 8, 8, 8);
  adder.x_i(x);
  adder.y_i(adder.sum_o);
  EXPECT_TRUE(error_of(settle).starts_with("adder.add: depends on a combinational loop"));
}

}  // namespace
}  // namespace mmalab::sc
