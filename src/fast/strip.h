// One side's operands for a tile (see tile.h), decoded for each tier when it first asks.
#pragma once

#include "fast/lines.h"
#include "fast/unit_plan.h"
#include "model/engine/chain.h"

namespace mmalab {

struct DoubleStrip {
  AlignedVector<double> values;
  AlignedVector<double> weights;
  double largest_weight = 0;
};

// Memory that strips use in passing.
struct StripScratch {
  AlignedVector<Code> codes;
  DoubleStrip doubles;
};

// The first `count` codes of one line.
std::vector<Code> read_line(const Lines& source, std::size_t line, std::size_t count,
                            const Format& format);

class Strip {
 public:
  // The plan and the scratch outlive the strip.
  Strip(const UnitPlan& plan, StripScratch& scratch, bool is_a)
      : plan_(plan), scratch_(scratch), is_a_(is_a) {}

  // Takes up to `width` lines, from `first_line` on. The arguments must live while it is in use.
  void assign(const OperandLines& source, std::size_t first_line, int width,
              std::span<const BlockSpan> blocks);

  int lines() const { return lines_; }
  // Where a block's operands start, and its scales.
  std::size_t lanes_at(std::size_t block) const { return block * plan_.unit.n_fma * width_; }
  std::size_t scales_at(std::size_t block) const {
    return scales_start_ + block * plan_.scales_per_block * width_;
  }

  const AlignedVector<Code>& codes();
  const DoubleStrip& doubles();
  const FloatStrip& floats();

 private:
  bool has_scales() const {
    const auto& scale = plan_.unit.scale;
    return scale && (is_a_ ? scale->scales_a() : scale->scales_b());
  }
  void gather(AlignedVector<Code>& codes) const;
  void decode_values(DoubleStrip& strip) const;
  // With `by_scales`, an operand is multiplied by its scale, and weighs what that does.
  void decode(DoubleStrip& strip, bool by_scales = false) const;
  void pack();
  void order_by_passes(const FloatKernel& kernel, double* numbers) const;
  void fold_scales(DoubleStrip& strip) const;

  const UnitPlan& plan_;
  StripScratch& scratch_;
  bool is_a_;
  const OperandLines* source_ = nullptr;
  std::size_t first_line_ = 0;
  int lines_ = 0;
  int width_ = 0;
  std::span<const BlockSpan> blocks_;
  std::size_t scales_start_ = 0;
  std::size_t size_ = 0;

  bool has_codes_ = false;
  bool has_doubles_ = false;
  const FloatStrip* packed_ = nullptr;  // floats_, or a kept one
  AlignedVector<Code> codes_;
  DoubleStrip doubles_;
  FloatStrip floats_;
};

}  // namespace mmalab
