#include "matrix/emulation/words.h"

#include <algorithm>
#include <cmath>

#include "matrix/arrays/keep.h"
#include "model/blocks/value.h"

namespace mmalab {
namespace {

struct RoundedWord {
  Code code = 0;
  double value = 0;
};

// Rounds finite doubles to a word's format, and clamps them to its range.
class WordRounder {
 public:
  WordRounder(const Format& format, Rounding mode) : encoder_{.format = format} {
    // An integer format is the subnormal range of a floating-point one.
    const int bits = bits_per_word(format);
    const Grid grid =
        format.is_integer() ? Grid{bits, bits, bits, format.sign_mask() - 1} : grid_of(format);
    rounder_ = {.input = {.frac_bits = fp64_.frac_bits},
                .grid = grid,
                .mode = mode,
                .overflow = Overflow::kSatFinite,
                .signed_zero = true};
    encoder_.input = grid.type();
    for (int exponent = grid.min_exponent; exponent <= grid.max_exponent; ++exponent) {
      ulps_.push_back(std::ldexp(1.0, exponent - grid.frac_bits));
    }
  }

  double largest() const {
    return static_cast<double>(rounder_.grid.max_significand) * ulps_.back();
  }

  RoundedWord operator()(double value) const {
    const auto term = round(rounder_, decode(fp64_, std::bit_cast<Code>(value)));
    const double ulp = term.has_exponent ? ulps_[term.exponent - rounder_.grid.min_exponent] : 0;
    const auto significand = static_cast<std::int64_t>(term.significand);
    return {encode(encoder_, term), std::copysign(static_cast<double>(significand) * ulp, value)};
  }

 private:
  Format fp64_ = fp64_format();
  Rounder rounder_;
  Encoder encoder_;
  std::vector<double> ulps_;  // by exponent, from the least
};

int shift_within(double largest, double limit, const WordRounder& rounder) {
  if (largest == 0) return 0;
  const int shift = std::ilogb(limit) - std::ilogb(largest);
  const double scaled = std::ldexp(largest, shift);
  const bool fits = std::max({scaled, rounder(scaled).value, -rounder(-scaled).value}) <= limit;
  return fits ? shift : shift - 1;
}

template <typename Map>
Matrix mapped_codes(const Matrix& from, const Format& format, const Map& map) {
  Matrix to(from.rows(), from.cols(), format);
  for (std::size_t line = 0; line < from.rows(); ++line) {
    for (std::size_t k = 0; k < from.cols(); ++k) to.set(line, k, map(from.at(line, k)));
  }
  return to;
}

}  // namespace

int bits_per_word(const Format& format) {
  return format.is_integer() ? format.integer_bits - 1 : format.precision();
}

Words::Words(const Matrix& matrix, const Format& format, int count, Rounding rounding, double limit,
             const Heartbeat& heartbeat)
    : format_(format) {
  const WordRounder rounder(format, rounding);
  DoubleLines lines(matrix);
  for (std::size_t line = 0; line < lines.count(); ++line) {
    shifts_.push_back(
        shift_within(lines.largest(line), std::min(limit, rounder.largest()), rounder));
  }
  lines.scale(shifts_);

  const double radix = std::ldexp(1.0, bits_per_word(format));
  words_.reserve(count);
  for (int index = 0; index < count; ++index) {
    words_.push_back(kept_like(matrix, Matrix(lines.count(), lines.depth(), format)));
  }
  // Word by word through a short run, so that the roundings of neighbours overlap in the CPU.
  constexpr std::size_t kRun = 256;
  constexpr std::size_t kRunsPerHeartbeat = 256;
  std::size_t runs = 0;
  std::vector<double> rests;
  for (std::size_t line = 0; line < lines.count(); ++line) {
    for (std::size_t first = 0; first < lines.depth(); first += kRun) {
      if (++runs % kRunsPerHeartbeat == 0) heartbeat();
      const auto run = lines[line].subspan(first, std::min(kRun, lines.depth() - first));
      rests.assign(run.begin(), run.end());
      for (Matrix& word : words_) {
        for (std::size_t k = 0; k < rests.size(); ++k) {
          const RoundedWord rounded = rounder(rests[k]);
          word.set(line, first + k, rounded.code);
          rests[k] = (rests[k] - rounded.value) * radix;
        }
      }
    }
  }
}

Matrix Words::operand(int index, int down, const Format& operand_format) const {
  const Matrix& word = words_.at(index);
  if (down == 0 && operand_format == format_) return word;
  const auto make = [&] { return kept_like(word, recoded(word, down, operand_format)); };
  return *derived(word, operand_format, make, down);
}

Matrix Words::recoded(const Matrix& word, int down, const Format& operand_format) const {
  const bool converts = operand_format != format_;
  const auto weighted = [&](Code code) {
    const Code rounded = nearest_code(to_double(format_, code), -down, format_);
    return converts ? convert(rounded, format_, operand_format) : rounded;
  };
  const int bits = format_.bits() - format_.padding_bits;
  if (bits > 20 || (word.rows() * word.cols()) >> bits == 0) {
    return mapped_codes(word, operand_format, weighted);
  }
  std::vector<Code> table(std::size_t{1} << bits);
  for (Code code = 0; code < table.size(); ++code) {
    table[code] = weighted(code << format_.padding_bits);
  }
  return mapped_codes(word, operand_format,
                      [&](Code code) { return table[code >> format_.padding_bits]; });
}

}  // namespace mmalab
