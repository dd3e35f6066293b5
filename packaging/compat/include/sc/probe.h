// 0.1.0's names for sc/waves/wave_signal.h.
#pragma once

#include <bit>
#include <functional>
#include <string>
#include <vector>

#include "formats/term.h"
#include "sc/waves/wave_signal.h"

namespace mmalab::sc {

using Probe = WaveSignal;

inline Probe flag_probe(const std::string& block, int lane, const char* name,
                        std::function<bool()> read) {
  return flag_signal(block, lane, name, std::move(read));
}

inline Probe integer_probe(const std::string& block, int lane, const char* name,
                           std::function<int()> read) {
  return {block, lane,
          name,  Radix::kSigned,
          32,    [read = std::move(read)] { return Wide(static_cast<std::uint32_t>(read())); }};
}

inline Probe real_probe(const std::string& block, int lane, const char* name,
                        std::function<double()> read) {
  return real_signal(block, lane, name, std::move(read));
}

// Exponents had 32 bits.
inline void add_term_probes(std::vector<Probe>& probes, const std::string& block, int lane,
                            const WireType& type, const std::function<Term<Wide>()>& read) {
  add_term_signals(probes, block, lane, {type.int_bits, type.frac_bits, 0, INT32_MAX}, read);
}

}  // namespace mmalab::sc
