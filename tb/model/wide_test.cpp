#include "model/formats/wide.h"

#include <gmpxx.h>
#include <gtest/gtest.h>

#include "support/random.h"

namespace mmalab {
namespace {

mpz_class by_limbs(const Wide& x) {
  std::array<std::uint64_t, kWidestWire / 64 + 4> limbs{};
  for (std::size_t i = 0; i < limbs.size(); ++i) limbs[i] = x.limb(static_cast<int>(i));
  mpz_class value;
  mpz_import(value.get_mpz_t(), limbs.size(), -1, sizeof limbs[0], 0, 0, limbs.data());
  return value;
}

// Limbs of all zeros and all ones make long carries and borrows.
std::pair<Wide, mpz_class> random_number(RandomStream& random) {
  std::pair<Wide, mpz_class> number;
  for (int i = random.between(0, random.one_in(4) ? kWidestWire / 128 : 3); i > 0; --i) {
    const std::array<std::uint64_t, 4> limbs{0, 1, ~std::uint64_t{0}, random.next()};
    const std::uint64_t limb = random.pick(limbs);
    number = {shift_left(number.first, 64) + limb, (number.second << 64) + limb};
  }
  return number;
}

// The length shows a leading zero limb, which the value alone would hide.
bool is_same_number(const Wide& x, const mpz_class& expected) {
  const std::size_t length = expected == 0 ? 0 : mpz_sizeinbase(expected.get_mpz_t(), 2);
  return by_limbs(x) == expected && std::cmp_equal(bit_length(x), length) &&
         (x == 0) == (length == 0);
}

TEST(Wide, AgreesWithGmp) {
  for (int i = 0; i < 10000; ++i) {
    RandomStream random(4, i);
    const auto [x, big_x] = random_number(random);
    const auto [y, big_y] = random_number(random);
    const int n = random.one_in(2) ? 64 * random.between(0, 4)
                                   : random.between(0, random.one_in(2) ? 200 : kWidestWire / 2);
    ASSERT_TRUE(is_same_number(x + y, big_x + big_y)) << i;
    ASSERT_TRUE(is_same_number(x < y ? y - x : x - y, abs(big_x - big_y))) << i;
    ASSERT_TRUE(is_same_number(x * y, big_x * big_y)) << i;
    ASSERT_TRUE(is_same_number(shift_left(x, n), big_x << n)) << i;
    ASSERT_TRUE(is_same_number(shift_right(x, n), big_x >> n)) << i;
    ASSERT_TRUE(is_same_number(low_bits(x, n), big_x - (big_x >> n << n))) << i;
    ASSERT_EQ(bit_at(x, n), mpz_tstbit(big_x.get_mpz_t(), n) != 0) << i;
    ASSERT_EQ(x < y, big_x < big_y) << i;
    ASSERT_EQ(x == y, big_x == big_y) << i;
  }
}

TEST(Wide, RefusesToOutgrowItsCapacity) {
  const Wide top = shift_left(Wide{1}, kWidestWire);
  EXPECT_THROW(top * top, std::overflow_error);
  EXPECT_THROW(shift_left(top, kWidestWire), std::overflow_error);
}

}  // namespace
}  // namespace mmalab
