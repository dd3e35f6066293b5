#include "matrix/arrays/conversion.h"

#include <utility>

#include "matrix/files/npy_file.h"
#include "model/blocks/value.h"

namespace mmalab {
namespace {

void require_code_width(const Array& codes, const Format& format) {
  if (codes.item_bytes >= code_bytes(format)) return;
  throw Error(codes.name, ": unsigned integers are raw codes, and ", 8 * codes.item_bytes,
              " bits are too few for ", format.name,
              "; if they are values, save them as floats or signed integers");
}

// Counts the subnormals, and the values whose padding the unit will drop.
CastCounts check_codes(const Array& codes, const Format& format, const Heartbeat& heartbeat) {
  CastCounts counts{.values = codes.size()};
  const int bits = format.bits();
  const Code padding = low_bits(~Code{0}, format.padding_bits);
  const Code magnitudes = format.is_integer() ? 0 : low_bits(~Code{0}, format.magnitude_bits());
  const Code subnormals = format.has_zero ? low_bits(~Code{0}, format.frac_bits) : 0;
  for_each_run(codes, heartbeat, [&](std::size_t row, std::size_t first, std::span<Code> run) {
    for (const Code& code : run) {
      if (shift_right(code, bits) != 0) {
        throw Error(codes.element_name(row, first + (&code - run.data())), ": the raw code 0x",
                    to_hex(code, bit_length(code)), " has more than the ", bits, " bits of ",
                    format.name, bits == 4 ? "; are two codes packed in each byte?" : "");
      }
      const Code magnitude = code >> format.padding_bits & magnitudes;
      counts.subnormal += magnitude - 1 < subnormals ? 1 : 0;
      if ((code & padding) != 0 && decode(format, code).kind != Kind::kNan) {
        ++(magnitude == 0 ? counts.flushed : counts.rounded);
      }
    }
  });
  return counts;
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
  constexpr std::size_t kElementsPerBeat = 1 << 20;
  if (array.size() == 0) return;
  const std::size_t rows = array.rows();
  const std::size_t columns = array.columns();
  std::vector<Code> buffer(std::min(columns, (4096 / multiple_of + 1) * multiple_of));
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
    const Array values = compacted(source, format, heartbeat);
    return changes_own_values ? convert_array(values, format, rule, heartbeat)
                              : Converted{values, report};
  }

  const Format& from = *source.format;
  Caster caster(format, rule);
  ArrayBuilder result(source.shape, format);
  for_each_run(source, heartbeat, [&](std::size_t row, std::size_t first, std::span<Code> run) {
    const std::size_t start = row * source.columns() + first;
    for (std::size_t i = 0; i < run.size(); ++i) {
      try {
        run[i] = caster.cast(decode(from, run[i]), from.frac_bits, start + i);
      } catch (const Error& error) {
        throw Error(source.element_name(row, first + i), " = ", decimal_text(from, run[i]), ": ",
                    error.what());
      }
    }
    result.write(start, run);
  });
  report.method = name_in(kRoundingNames, rule.rounding_for(format));
  report.counts = caster.counts;
  return {std::move(result).finish(source.name), report};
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
