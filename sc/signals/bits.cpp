#include "sc/signals/bits.h"

#include <bit>

#include "support/text.h"

namespace mmalab::sc {

void Bits::store(sc_dt::sc_bv_base& vector, int low) const {
  constexpr int kDigitBits = 32;
  for (int done = 0; done < width();) {
    const int index = (low + done) / kDigitBits;
    const int offset = (low + done) % kDigitBits;
    const int count = std::min(kDigitBits - offset, width() - done);
    const std::uint64_t field = mask(count) << offset;
    vector.set_word(index, (vector.get_word(index) & ~field) | (word(done) << offset & field));
    done += count;
  }
}

bool Bits::load_wide(Storage value) {
  if (value.width == width()) {
    word_ = wide::assign(storage(), value);
    return true;
  }
  *this = with_word(wide::slice(value, 0, width()));
  const int excess = value.width - width();
  return excess < 0 || !Bits(Storage{wide::slice(value, width(), excess), excess}).any();
}

std::ostream& operator<<(std::ostream& stream, const Bits& bits) {
  std::string digits;
  for (int low = 0; low < bits.width(); low += Bits::kWordBits) {
    digits.insert(0, to_hex(bits.word(low), std::min(bits.width() - low, Bits::kWordBits)));
  }
  return stream << concat(bits.width(), "'h", digits);
}

void sc_trace(sc_core::sc_trace_file* file, const Bits& bits, const std::string& name) {
  if (bits.is_wide()) {
    sc_core::sc_trace(file, bits.storage().vector(), name);
  } else {
    sc_core::sc_trace(file, bits.word_, name, bits.width());
  }
}

int unsigned_bits(int largest) {
  return std::max(static_cast<int>(std::bit_width(static_cast<unsigned>(std::max(largest, 0)))), 1);
}

}  // namespace mmalab::sc
