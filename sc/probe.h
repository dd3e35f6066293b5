// A named view of one field of a signal, or of a value inside a module, for waveforms.
#pragma once

#include <bit>
#include <functional>
#include <string>
#include <vector>

#include "model/formats/term.h"

namespace mmalab::sc {

// kReal is a double's bit pattern.
enum class Radix { kBits, kHex, kUnsigned, kSigned, kReal };

struct Probe {
  std::string block;
  int lane = -1;  // -1 for a value of the whole block
  std::string name;
  Radix radix = Radix::kHex;
  int width = 1;
  std::function<Wide()> read;  // valid once the signals have settled

  // Such as "align.lane3.significand".
  std::string path() const;
};

Probe flag_probe(const std::string& block, int lane, const char* name, std::function<bool()> read);
Probe integer_probe(const std::string& block, int lane, const char* name,
                    std::function<int()> read);
Probe real_probe(const std::string& block, int lane, const char* name,
                 std::function<double()> read);

// A term's five fields, and its value as a real number.
void add_term_probes(std::vector<Probe>& probes, const std::string& block, int lane,
                     const WireType& type, const std::function<Term<Wide>()>& read);

}  // namespace mmalab::sc
