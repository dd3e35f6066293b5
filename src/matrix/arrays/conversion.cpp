#include "matrix/arrays/conversion.h"

#include <utility>

#include "matrix/arrays/keep.h"
#include "matrix/arrays/run_caster.h"
#include "matrix/files/npy_file.h"
#include "model/blocks/value.h"
#include "support/counts.h"
#include "support/float_environment.h"

namespace mmalab {
namespace {

constexpr std::size_t kRunLength = 4096;
constexpr std::size_t kElementsPerBeat = 1 << 20;

// Whether its elements are read faster with the last two axes swapped.
bool is_transposed(const Array& array) {
  const std::size_t axes = array.shape.size();
  return axes >= 2 && array.shape[axes - 2] > 1 && array.strides[axes - 2] == array.item_bytes &&
         array.strides[axes - 1] != array.item_bytes;
}

void require_code_width(const Array& codes, const Format& format) {
  if (codes.item_bytes >= code_bytes(format)) return;
  throw Error(codes.name, ": unsigned integers are raw codes, and ", 8 * codes.item_bytes,
              " bits are too few for ", format.name,
              "; if they are values, save them as floats or signed integers");
}

// Counts the subnormals, and the values whose padding the unit will drop.
CastCounts check_codes(const Array& codes, const Format& format, const Heartbeat& heartbeat) {
  CastCounts counts;
  Code all = 0;
  const auto survey = [&](std::size_t, const char* run, std::size_t count) {
    all |= cast_kernels().survey(format, run, codes.item_bytes, count, counts);
  };
  if (is_transposed(codes)) {
    for_each_packed_run(transposed(codes), heartbeat, survey);
  } else {
    for_each_packed_run(codes, heartbeat, survey);
  }
  const int bits = format.bits();
  if (shift_right(all, bits) == 0) return counts;
  for_each_run(codes, heartbeat, [&](std::size_t row, std::size_t first, std::span<Code> run) {
    for (const Code& code : run) {
      if (shift_right(code, bits) == 0) continue;
      throw Error(codes.element_name(row, first + (&code - run.data())), ": the raw code 0x",
                  to_hex(code, bit_length(code)), " has more than the ", bits, " bits of ",
                  format.name, bits == 4 ? "; are two codes packed in each byte?" : "");
    }
  });
  return counts;
}

Array cast_array(const Array& source, const Format& format, const CastRule& rule,
                 const Heartbeat& heartbeat, CastCounts& counts) {
  const DefaultFloatEnvironment environment;
  RunCaster caster(*source.format, source.item_bytes, format, rule);
  ArrayBuilder result(source.shape, format);
  const int bytes = code_bytes(format);
  for_each_packed_run(
      source, heartbeat, [&](std::size_t first, const char* run, std::size_t count) {
        try {
          caster.cast(run, count, first, result.bytes() + first * bytes);
        } catch (const Error& error) {
          const std::size_t row = caster.position() / source.columns();
          const std::size_t column = caster.position() % source.columns();
          throw Error(source.element_name(row, column), " = ",
                      decimal_text(*source.format, source.at(row, column)), ": ", error.what());
        }
      });
  counts = caster.counts();
  return std::move(result).finish(source.name);
}

bool is_padded_form_of(const Format& format, const Format& whole) {
  Format unpadded = format;
  unpadded.name = whole.name;
  unpadded.frac_bits += std::exchange(unpadded.padding_bits, 0);
  return unpadded == whole;
}

Array compacted(Array codes, const Format& format, const Heartbeat& heartbeat) {
  codes.format = format;
  codes.from_text = false;
  if (codes.item_bytes == code_bytes(format)) return codes;
  ArrayBuilder result(codes.shape, format);
  for_each_run(codes, heartbeat, [&](std::size_t row, std::size_t first, std::span<Code> run) {
    result.write(row * codes.columns() + first, run);
  });
  return std::move(result).finish(codes.name);
}

}  // namespace

std::string ConversionReport::text() const {
  std::string line = concat(name, ": ", from, method.empty() ? " as " : " to ", to);
  if (!method.empty()) line += concat(" (", method, ")");
  if (counts.changed() == 0) {
    line += concat(": all ", counts.values, " values exact");
  } else {
    line += concat(": of ", counts.values, " values, ", counts.rounded,
                   method.empty() ? " cut by the unit, " : " rounded, ", counts.flushed,
                   " flushed to zero, ", counts.overflowed, " overflowed");
  }
  return counts.subnormal == 0 ? line : concat(line, "; ", counts.subnormal, " subnormal");
}

void for_each_run(const Array& array, const Heartbeat& heartbeat,
                  const std::function<void(std::size_t, std::size_t, std::span<Code>)>& take,
                  std::size_t multiple_of) {
  if (array.size() == 0) return;
  const std::size_t rows = array.rows();
  const std::size_t columns = array.columns();
  std::vector<Code> buffer(std::min(columns, (kRunLength / multiple_of + 1) * multiple_of));
  std::size_t since_beat = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t first = 0; first < columns; first += buffer.size()) {
      const std::span<Code> run(buffer.data(), std::min(buffer.size(), columns - first));
      array.read(row, first, run);
      take(row, first, run);
      since_beat += run.size();
      if (since_beat < kElementsPerBeat || !heartbeat) continue;
      since_beat = 0;
      heartbeat();
    }
  }
}

void for_each_packed_run(const Array& array, const Heartbeat& heartbeat,
                         const std::function<void(std::size_t, const char*, std::size_t)>& take,
                         std::size_t lanes) {
  if (array.size() == 0) return;
  const std::size_t rows = array.rows();
  const std::size_t columns = array.columns();
  const std::size_t longest = padded_to(kRunLength, lanes);
  // Rows that do not lie side by side are copied, a band at a time.
  const bool is_packed = array.is_in_c_order();
  const std::size_t band = is_packed ? rows : std::max<std::size_t>(kRunLength / columns, 16);
  std::vector<char> copy(is_packed ? 0 : std::min(band, rows) * columns * array.item_bytes);
  const char* codes = is_packed ? array.data : copy.data();
  std::size_t since_beat = 0;
  for (std::size_t row = 0; row < rows; row += band) {
    const std::size_t size = std::min(band, rows - row) * columns;
    if (!is_packed) array.copy_rows(row, size / columns, copy.data());
    for (std::size_t done = 0, count = 0; done < size; done += count) {
      count = std::min(longest, columns % lanes == 0 ? size - done : columns - done % columns);
      take(row * columns + done, codes + done * array.item_bytes, count);
      since_beat += count;
      if (since_beat < kElementsPerBeat || !heartbeat) continue;
      since_beat = 0;
      heartbeat();
    }
  }
}

Converted convert_array(const Array& source, const Format& format, const CastRule& rule,
                        const Heartbeat& heartbeat) {
  ConversionReport report{source.name, source.format ? source.format->name : "raw codes",
                          format.name};
  const bool changes_own_values = rule.flush || rule.overflow == Overflow::kSatFinite;
  if (!source.format || (!changes_own_values && (source.format == format ||
                                                 (!rule.rounding && !rule.must_be_exact &&
                                                  is_padded_form_of(format, *source.format))))) {
    require_code_width(source, format);
    report.counts = check_codes(source, format, heartbeat);
    Array values = compacted(source, format, heartbeat);
    if (changes_own_values) return convert_array(values, format, rule, heartbeat);
    return {std::move(values), std::move(report)};
  }

  report.method = name_in(kRoundingNames, rule.rounding_for(format));
  Array result = cast_array(source, format, rule, heartbeat, report.counts);
  return {std::move(result), std::move(report)};
}

Converted convert_operand(const Array& source, const Format& format, CastRule rule,
                          const Heartbeat& heartbeat) {
  const bool draws_bits = source.format != format && is_stochastic(rule.rounding_for(format));
  if (!draws_bits) rule.seed = 0;
  const auto in_memory_order = [&] {
    if (!draws_bits && is_transposed(source)) {
      try {
        Converted result = convert_array(transposed(source), format, rule, heartbeat);
        result.array = transposed(std::move(result.array));
        return result;
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): found again, with its right place
      }
    }
    return convert_array(source, format, rule, heartbeat);
  };
  if (!source.keep) return in_memory_order();
  Converted result = *derived(source, std::pair(format, rule), [&] {
    Converted fresh = in_memory_order();
    if (source.format == format && fresh.report.counts.changed() == 0) fresh.array = source;
    fresh.array.keep = fresh.array.data == source.data ? nullptr : std::make_shared<Keep>();
    return fresh;
  });
  if (!result.array.keep) result.array.keep = source.keep;
  result.array.name = result.report.name = source.name;
  return result;
}

bool holds_exactly(const Format& format, const Array& array) {
  if (!array.format) return false;
  const Format& from = *array.format;
  if (holds_values_of(format, from) && format.has_nan() >= from.has_nan()) return true;
  Caster caster(format, {.must_be_exact = true});
  try {
    for_each_run(array, nullptr, [&](auto, auto, std::span<Code> run) {
      for (const Code code : run) caster.cast(decode(from, code), from.frac_bits);
    });
  } catch (const Error&) {
    return false;
  }
  return true;
}

Array as_numpy_values(const Array& array) {
  if (!array.format || numpy_kind(*array.format)) return array;
  const bool is_whole = array.format->is_integer() && array.format->frac_bits == 0;
  const auto choices = is_whole ? std::array{"int32", "int64"} : std::array{"fp32", "fp64"};
  for (const char* name : choices) {
    const Format wide = format_named(name);
    if (holds_values_of(wide, *array.format)) return convert_array(array, wide).array;
  }
  throw Error("no type of NumPy holds every value of ", array.format->name, "; ask for the codes");
}

}  // namespace mmalab
