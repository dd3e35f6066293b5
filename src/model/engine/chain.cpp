#include "model/engine/chain.h"

#include "support/counts.h"

namespace mmalab {
namespace {

// Code 0 is finite in every format, and +0 in every operand format.
void copy_padded(const std::vector<Code>& from, std::size_t first, std::size_t count,
                 std::vector<Code>& port) {
  const auto end = std::copy_n(from.data() + first, count, port.begin());
  std::fill(end, port.end(), 0);
}

}  // namespace

BlockSpan next_block(const Unit& unit, std::size_t depth, const BlockSpan* previous) {
  BlockSpan block;
  if (previous != nullptr) block = {previous->index + 1, previous->first + previous->count};
  block.count = std::min<std::size_t>(unit.n_fma, depth - block.first);
  if (unit.k) block.count = std::min<std::size_t>(block.count, *unit.k - block.first % *unit.k);
  return block;
}

ChainEngine::ChainEngine(const Unit& unit, const ModelFactory& make_model) : unit_(unit) {
  first_.netlist = expand(unit);
  first_.model = make_model(first_.netlist);
  if (unit.c) {
    later_.netlist = expand(chained(unit));
    later_.model = make_model(later_.netlist);
  }
  for (const Node& node : first_.netlist.nodes) {
    if (const auto* decoder = std::get_if<Decoder>(&node.block)) {
      inputs_[decoder->port].resize(node.lanes);
    }
  }
  inputs_.random.resize(first_.netlist.random_inputs);
}

void ChainEngine::evaluate(std::span<const Dot> dots, std::span<Code> d) {
  for (std::size_t i = 0; i < dots.size(); ++i) d[i] = run(dots[i]);
}

Code ChainEngine::run(const Dot& dot, const Observer& observer) {
  require_shape(dot, unit_.scale);
  Code d = dot.c;
  const Stage* stage = &first_;
  for (BlockSpan block = next_block(unit_, dot.a.size()); block.count > 0;
       block = next_block(unit_, dot.a.size(), &block)) {
    const bool starts_instruction = unit_.k ? block.first % *unit_.k == 0 : block.index == 0;
    if (stage->netlist.carried && !starts_instruction) {
      inputs_.running = stage->model->carried();
    } else {
      if (block.index > 0 && later_.model) stage = &later_;
      inputs_.running.reset();
      inputs_[Port::kC][0] = d;
    }
    load(dot, block);
    d = stage->model->evaluate(inputs_);
    if (observer) observer(block, stage->netlist, inputs_, d);
  }
  return d;
}

void ChainEngine::load(const Dot& dot, const BlockSpan& block) {
  copy_padded(dot.a, block.first, block.count, inputs_[Port::kA]);
  copy_padded(dot.b, block.first, block.count, inputs_[Port::kB]);
  if (unit_.scale) {
    const std::size_t lanes = unit_.scale->lanes;
    const std::size_t count = parts_in(block.count, lanes);
    const std::size_t first = block.first / lanes;
    if (unit_.scale->scales_a()) copy_padded(dot.scale_a, first, count, inputs_[Port::kScaleA]);
    if (unit_.scale->scales_b()) copy_padded(dot.scale_b, first, count, inputs_[Port::kScaleB]);
  }
  for (std::size_t i = 0; i < inputs_.random.size(); ++i) {
    inputs_.random[i] = random_input(unit_, dot.position, block.index, static_cast<int>(i));
  }
}

}  // namespace mmalab
