// Waveforms of chosen vectors, simulated on the SystemC model.
#pragma once

#include <filesystem>

#include "model/engine/chain.h"
#include "sc/waves/gtkwave_save.h"

namespace mmalab::sc {

class UnitBench;

struct WaveVector {
  Dot dot;
  Code expected = 0;
  std::uint64_t line = 0;
};

// A further model on a bench, such as RTL. Its results are the ones that count.
class SecondModel {
 public:
  virtual ~SecondModel() = default;

  virtual Code d() const = 0;
  virtual Term<Wide> carried() const = 0;
  // Its signals that follow those of one of the SystemC model's blocks.
  virtual std::vector<WaveSignal> signals_beside(const std::string& block) const = 0;
  // A clocked model passes through several states in one evaluation. Its signals show the chosen.
  virtual int moments() const = 0;
  virtual void show_moment(int moment) = 0;
};

using SecondModelFactory = std::function<std::unique_ptr<SecondModel>(UnitBench&)>;

struct WaveOptions {
  WaveFormat format = WaveFormat::kVcd;
  SecondModelFactory make_second_model;  // may be empty
};

// Throws Error if a program that the format needs is missing.
void require_wave_tools(WaveFormat format);

// Writes STEM.vcd or STEM.fst, with every net of every module, and STEM.gtkw, whose path it
// returns. Each block of each vector takes 10 ns, and 10 ns more for each clock cycle of a second
// model. A marker stands on each vector's last block.
std::filesystem::path record_waves(const std::filesystem::path& stem, const Unit& unit,
                                   std::span<const WaveVector> vectors,
                                   const WaveOptions& options = {});

}  // namespace mmalab::sc
