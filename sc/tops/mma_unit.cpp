#include "sc/tops/mma_unit.h"

#include "sc/blocks/add.h"
#include "sc/blocks/aligner.h"
#include "sc/blocks/decode.h"
#include "sc/blocks/encode.h"
#include "sc/blocks/multiply.h"
#include "sc/blocks/round.h"
#include "sc/blocks/running_sum.h"
#include "sc/blocks/split.h"

namespace mmalab::sc {

MmaUnit::MmaUnit(const sc_core::sc_module_name& module_name, const Netlist& netlist)
    : Module(module_name), UnitPorts(PortLanes(netlist)), netlist_(netlist) {
  for (int i = 0; i < kPorts; ++i) {
    const auto port = static_cast<Port>(i);
    operands_[i] = split(port_name(port), operand_i(port));
  }
  random_ = split("random", random_i ? &*random_i : nullptr);
  for (const Node& node : netlist.nodes) {
    terms_.push_back(
        std::visit([&](const auto& block) { return this->elaborate(node, block); }, node.block));
  }
  d_ = &make_encoder();

  SC_METHOD(drive_d_o);
  reads(*d_);
  drives(d_o);
  if (netlist.carried) {
    reads(term(*netlist.carried));
    drives(*running_o);
  }
}

const MmaSplit* MmaUnit::split(const std::string& operand, const VectorIn* port) {
  if (port == nullptr) return nullptr;
  auto& lanes = make<MmaSplit>("u_split_" + operand, port->lanes());
  lanes.vector_i(*port);
  return &lanes;
}

// NODE.lane0, NODE.lane1 and so on, or just NODE where there is one lane.
template <typename Lane, typename Block, typename Connect>
MmaUnit::Terms MmaUnit::make_lanes(const Node& node, const Block& block, const Connect& connect) {
  Terms outputs;
  const auto make_lane = [&](const std::string& lane_name, int i) {
    Lane& lane = make<Lane>(lane_name, block);
    connect(lane, i);
    outputs.push_back(&lane.term_o);
  };
  if (node.lanes == 1) {
    make_lane(node.name, 0);
  } else {
    generate(node.name, [&] {
      for (int i = 0; i < node.lanes; ++i) make_lane(concat("lane", i), i);
    });
  }
  return outputs;
}

MmaUnit::Terms MmaUnit::elaborate(const Node& node, const Decoder& block) {
  return make_lanes<MmaDecode>(node, block, [&](MmaDecode& lane, int i) {
    lane.code_i(operands_[static_cast<int>(block.port)]->lanes_o[i]);
  });
}

MmaUnit::Terms MmaUnit::elaborate(const Node& node, const Multiplier& block) {
  return make_lanes<MmaMultiply>(node, block, [&](MmaMultiply& lane, int i) {
    lane.x_i(term(node.inputs[2 * i]));
    lane.y_i(term(node.inputs[2 * i + 1]));
  });
}

MmaUnit::Terms MmaUnit::elaborate(const Node& node, const Aligner& block) {
  auto& aligner = make<MmaAligner>(node.name, block);
  Terms outputs;
  for (int i = 0; i < node.lanes; ++i) {
    aligner.terms_i[i](term(node.inputs[i]));
    outputs.push_back(&aligner.term_o(i));
  }
  return outputs;
}

MmaUnit::Terms MmaUnit::elaborate(const Node& node, const Adder& block) {
  return make_lanes<MmaAdd>(node, block, [&](MmaAdd& adder, int /*lane*/) {
    for (int i = 0; i < block.terms; ++i) adder.terms_i[i](term(node.inputs[i]));
  });
}

MmaUnit::Terms MmaUnit::elaborate(const Node& node, const Rounder& block) {
  return make_lanes<MmaRound>(node, block, [&](MmaRound& lane, int i) {
    lane.term_i(term(node.inputs[i]));
    if (lane.random_i) lane.random_i->bind(random_->lanes_o[block.first_random + i]);
  });
}

MmaUnit::Terms MmaUnit::elaborate(const Node& node, const RunningSum& block) {
  return make_lanes<MmaRunningSum>(node, block, [&](MmaRunningSum& sum, int /*lane*/) {
    sum.resume_i(*resume_i);
    sum.running_i(*running_i);
    if (sum.start_i) sum.start_i->bind(term(node.inputs.front()));
  });
}

const Signal<Bits>& MmaUnit::make_encoder() {
  std::vector<WireType> watched;
  watched.reserve(netlist_.watched.size());
  for (const Tap tap : netlist_.watched) watched.push_back(netlist_.type_of(tap));
  auto& encoder = make<MmaEncode>("encode", netlist_.encoder, watched, c_i.width());
  encoder.term_i(term(netlist_.result));
  for (std::size_t i = 0; i < watched.size(); ++i) encoder.watched_i[i](term(netlist_.watched[i]));
  if (encoder.c_i) encoder.c_i->bind(operands_[static_cast<int>(Port::kC)]->lanes_o.front());
  return encoder.d_o;
}

void MmaUnit::drive_d_o() {
  d_o.write(d_->read());
  if (netlist_.carried) running_o->write(packed(term(*netlist_.carried).read()));
}

}  // namespace mmalab::sc
