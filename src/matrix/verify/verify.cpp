#include "matrix/verify/verify.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <unordered_set>

#include "matrix/verify/claim.h"
#include "model/blocks/value.h"
#include "support/random.h"

namespace mmalab {
namespace {

// In bits of a double, so that results of different formats can be ranked together.
double bits_off(double claimed, double expected) {
  const double gap = std::abs(claimed - expected);
  if (!std::isfinite(gap)) return 64;
  if (gap == 0) return 0;
  return std::max(
      0, 54 + std::ilogb(gap) - std::ilogb(std::max(std::abs(claimed), std::abs(expected))));
}

class Judge {
 public:
  Judge(const Product& product, const Array& claimed, std::size_t most_listed)
      : is_text_(claimed.from_text),
        printing_(claimed.printing),
        most_listed_(most_listed),
        caster_(product.d_format(), {.rounding = Rounding::kNearestEven}) {
    const Format& format = product.d_format();
    if (!claimed.format && claimed.item_bytes < code_bytes(format)) {
      throw Error(claimed.name, " holds raw codes of ", 8 * claimed.item_bytes, " bits, and D is ",
                  format.name, "; name their format with --out (in Python, out=)");
    }
    verdict = {product.shape(), format, claimed.format.value_or(format)};
    is_same_format_ = verdict.claimed_format == format;
  }

  void compare(std::size_t flat, Code claimed, Code expected) {
    ++verdict.checked;
    Code nearest = claimed;
    if (is_same_format_ ? claimed == expected : has_value_of(claimed, expected, nearest)) return;
    const Format& format = verdict.format;
    if (printing_ && !format.is_integer() &&
        printing_->could_show(to_double(format, expected),
                              to_double(verdict.claimed_format, claimed))) {
      return;
    }
    const bool claims_nan = is_nan(verdict.claimed_format, claimed);
    const auto ulps = claims_nan ? std::nullopt : ulp_distance(format, nearest, expected);
    ++verdict.mismatches;
    if (claims_nan && is_nan(format, expected)) ++verdict.nan_mismatches;
    verdict.most_ulps = std::max(verdict.most_ulps, ulps.value_or(0));
    verdict.distance +=
        bits_off(to_double(verdict.claimed_format, claimed), to_double(format, expected));
    if (verdict.differences.size() < most_listed_) {
      verdict.differences.push_back({flat, claimed, expected, ulps});
    }
  }

  Verdict verdict;

 private:
  static bool is_nan(const Format& format, Code code) {
    return decode(format, code).kind == Kind::kNan;
  }

  bool has_value_of(Code claimed, Code expected, Code& nearest) {
    const auto term = decode(verdict.claimed_format, claimed);
    if (term.kind == Kind::kNan) return is_nan(verdict.format, expected);
    caster_.counts = {};
    nearest = caster_.cast(term, verdict.claimed_format.frac_bits);
    const CastCounts& counts = caster_.counts;
    if (nearest != expected || counts.changed() == 0) return nearest == expected;
    return is_text_ && !verdict.format.is_integer() && counts.changed() == counts.rounded &&
           agrees_in_own_digits(to_double(verdict.format, expected),
                                to_double(verdict.claimed_format, claimed));
  }

  bool is_text_;
  std::optional<Printing> printing_;
  bool is_same_format_ = false;
  std::size_t most_listed_;
  Caster caster_;
};

}  // namespace

void require_claim_shape(const Array& claimed, const Shape& shape) {
  const Claim claim(claimed, shape);
}

Schedule schedule_for_claim(Schedule schedule, const Unit& unit, const Array& claimed) {
  const auto format = claimed.printing    ? claimed.printing->type
                      : claimed.from_text ? std::nullopt
                                          : claimed.format;
  if (!schedule.out && format && !format->is_integer() && !holds_values_of(*format, unit.acc)) {
    schedule.out = format;
  }
  return schedule;
}

std::vector<Format> narrower_formats_of(const Array& claimed) {
  std::vector<Format> formats;
  for (const char* name : {"bf16", "fp16"}) {
    const Format format = format_named(name);
    if (!claimed.format || claimed.format->bits() <= format.bits()) continue;
    if (could_be_in(format, claimed)) formats.push_back(format);
  }
  return formats;
}

std::uint64_t fresh_seed() {
  std::random_device entropy;
  // 52 bits, which a JSON reader's double keeps.
  return std::uniform_int_distribution<std::uint64_t>(0, (std::uint64_t{1} << 52) - 1)(entropy);
}

std::vector<std::size_t> sample_of(std::size_t total, std::size_t count, std::uint64_t seed) {
  // Floyd's algorithm: one draw for each element chosen.
  std::unordered_set<std::size_t> chosen;
  for (std::size_t top = total - std::min(count, total); top < total; ++top) {
    if (!chosen.insert(random_at(seed, top) % (top + 1)).second) chosen.insert(top);
  }
  std::vector<std::size_t> flats(chosen.begin(), chosen.end());
  std::ranges::sort(flats);
  return flats;
}

Verdict verify(const Product& product, const Array& claimed, const CheckOptions& options) {
  if (const auto scope = Claim(claimed, product.shape()).scope(options)) {
    return verify_at(product, claimed, *scope, options);
  }
  Judge judge(product, claimed, options.most_listed);
  Array d = product.run(options.gemm);
  d.shape = {d.size()};
  d.strides = {d.item_bytes};
  std::vector<Code> expected;
  for_each_run(claimed, nullptr, [&](std::size_t row, std::size_t first, std::span<Code> run) {
    const std::size_t start = row * claimed.columns() + first;
    expected.resize(run.size());
    d.read(0, start, expected);
    for (std::size_t i = 0; i < run.size(); ++i) judge.compare(start + i, run[i], expected[i]);
  });
  return judge.verdict;
}

Verdict verify_at(const Product& product, const Array& claimed, std::span<const std::size_t> flats,
                  const CheckOptions& options) {
  const Claim claim(claimed, product.shape());
  Judge judge(product, claimed, options.most_listed);
  const std::vector<Code> expected = product.run_at(flats, options.gemm);
  for (std::size_t i = 0; i < flats.size(); ++i) {
    judge.compare(flats[i], claim.at(flats[i]), expected[i]);
  }
  return judge.verdict;
}

}  // namespace mmalab
