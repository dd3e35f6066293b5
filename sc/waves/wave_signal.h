// One line of a waveform: a name, and a way to read its value.
#pragma once

#include <array>
#include <bit>
#include <functional>
#include <string>
#include <vector>

#include "model/formats/term.h"
#include "support/names.h"

namespace mmalab::sc {

class Module;

enum class WaveFormat { kVcd, kFst };
inline constexpr std::array<Named<WaveFormat>, 2> kWaveFormatNames{{
    {"vcd", WaveFormat::kVcd},
    {"fst", WaveFormat::kFst},
}};

// kReal is a double's bit pattern.
enum class Radix { kBits, kHex, kUnsigned, kSigned, kReal };

struct WaveSignal {
  std::string block;
  int lane = -1;     // -1 for a value of the whole block
  std::string name;  // with dots, if it lies in a module further down
  Radix radix = Radix::kHex;
  int width = 1;
  std::function<Wide()> read;  // valid once the signals have settled
  bool is_folded = false;      // left out of the first view

  // Such as "align.lane3.significand".
  std::string path() const;
};

WaveSignal flag_signal(const std::string& block, int lane, const std::string& name,
                       std::function<bool()> read);
WaveSignal real_signal(const std::string& block, int lane, const std::string& name,
                       std::function<double()> read);

// A term's five fields, and its value as a real number.
void add_term_signals(std::vector<WaveSignal>& signals, const std::string& block, int lane,
                      const WireType& type, const std::function<Term<Wide>()>& read);

// Every net below an MmaUnit, block by block.
std::vector<WaveSignal> wave_signals(const Module& unit);

}  // namespace mmalab::sc
