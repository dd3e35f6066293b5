#include "rtl/prove/witness.h"

#include "model/engine/chain.h"
#include "model/engine/ref.h"
#include "rtl/emit/top_module.h"
#include "rtl/emit/verilog_text.h"
#include "rtl/prove/solver.h"
#include "rtl/verilator/engine.h"
#include "support/counts.h"
#include "vectors/stimulus/stimulus.h"

namespace mmalab::rtl {
namespace {

// The datapath with the claim watching its instances. Only the first `depth` products are free; the
// others are 0, and the random bits are those of a file's first row.
Question witness_question(const Unit& unit, const Netlist& netlist, const Claim& claim,
                          const Sources& blocks, int depth) {
  Question question{.top = "witness", .holds = bits_port("holds_o", 1)};
  std::string body;
  for (const CellPort& port : input_ports(netlist)) {
    std::string value = "free_" + port.name;
    if (port.name == "random_i") {
      std::vector<std::string> lanes(port.lanes);
      for (int i = 0; i < port.lanes; ++i) {
        lanes[i] = concat(port.lane_bits(), "'d", random_input(unit, 0, 0, i));
      }
      value = packed_lanes(lanes);
    } else if (port.name == "resume_i" || port.name == "running_i") {
      value = "'0";
    } else {
      const bool is_scale = unit.scale && port.name.starts_with("scale");
      const int lanes = is_scale ? parts_in(depth, unit.scale->lanes) : std::min(depth, port.lanes);
      question.inputs.push_back(bits_port(value, port.lane_bits(), lanes));
    }
    body += concat("  wire ", logic_type(port.bits()), " ", port.name, " = ", value, ";\n");
  }
  const int parts = holds_port(claim).bits();
  const int watched = static_cast<int>(claim.instances.size());
  for (const CellPort& port : output_ports(netlist)) {
    body += concat("  ", logic_type(port.bits()), " ", port.name, ";\n");
  }
  body += concat(datapath_text(netlist), "  ", logic_type(watched * parts),
                 " holds;\n  assign holds_o = &holds;\n");
  for (int i = 0; i < watched; ++i) {
    Bindings connections{{"holds_o", lane_of("holds", i, parts)}};
    for (std::size_t port = 0; port < claim.cell().inputs.size(); ++port) {
      connections.emplace_back(claim.cell().inputs[port].name, claim.instances[i].inputs[port]);
    }
    body += instances_text(kClaimModule, {}, {{concat("u_claim", i), connections}});
  }

  question.sources = blocks;
  for (const SourceFile& file : claim_sources(claim, blocks)) {
    if (!file.name.starts_with("mma_")) question.sources.push_back(file);
  }
  question.sources.push_back(
      {"witness.sv", concat(module_header(question.top, question.inputs, {question.holds}), body,
                            "endmodule\n")});
  return question;
}

std::vector<Code> lane_codes(const CellPort& port, const std::string& binary) {
  std::vector<Code> codes(port.lanes);
  int bit = port.bits();
  for (const char digit : binary) {
    Code& code = codes.at(--bit / port.lane_bits());
    code = code << 1 | (digit == '1' ? 1 : 0);
  }
  return codes;
}

std::optional<Dot> solved_witness(const Unit& unit, const Netlist& netlist, const Claim& claim,
                                  const Sources& blocks, std::chrono::milliseconds limit) {
  const int full_depth = static_cast<int>(block_depth(unit));
  // Few products make a small problem and a readable row. Only an overflow needs many.
  std::vector<int> depths{full_depth};
  if (claim.kind != Claim::Kind::kNoOverflow && full_depth > 2) depths.insert(depths.begin(), 2);
  for (const int depth : depths) {
    const Question question = witness_question(unit, netlist, claim, blocks, depth);
    const Answer answer = solve(question, limit / std::ssize(depths));
    if (answer.kind != Answer::Kind::kCounterExample) continue;
    const auto codes = [&](Port port) {
      const auto found = std::ranges::find(question.inputs, concat("free_", port_name(port), "_i"),
                                           &CellPort::name);
      const auto index = static_cast<std::size_t>(found - question.inputs.begin());
      return index < question.inputs.size()
                 ? lane_codes(question.inputs[index], answer.inputs[index])
                 : std::vector<Code>{};
    };
    return Dot{codes(Port::kA), codes(Port::kB), codes(Port::kC).front(), codes(Port::kScaleA),
               codes(Port::kScaleB)};
  }
  return std::nullopt;
}

// Of a vector whose d is wrong.
std::string first_wrong_block(const Netlist& netlist, const BlockInputs& inputs,
                              const RtlModel& model) {
  const WireValues expected = trace_block(netlist, inputs);
  for (int node = 0; node < std::ssize(expected); ++node) {
    for (int lane = 0; model.shows(node) && lane < std::ssize(expected[node]); ++lane) {
      if (model.term_at({node, lane}) != expected[node][lane]) return netlist.nodes[node].name;
    }
  }
  return "encode";
}

// Hard vectors reach the ties and carries that a solver cannot steer the multipliers to.
std::optional<Dot> simulated_witness(const Unit& unit, const Netlist& netlist, const Claim& claim,
                                     const Sources& blocks) {
  constexpr std::uint64_t kVectors = 100'000;
  const Implementation implementation{blocks};
  RtlModel model(netlist, implementation);
  const auto ref = make_ref_engine(unit);
  const StimulusOptions one_block{.kind = StimulusKind::kHard,
                                  .depth = static_cast<int>(block_depth(unit))};
  bool is_witness = false;
  const auto compare = [&](const BlockSpan&, const Netlist&, const BlockInputs& inputs, Code d) {
    is_witness =
        model.evaluate(inputs) != d && first_wrong_block(netlist, inputs, model) == claim.block;
  };
  for (std::uint64_t i = 0; i < kVectors; ++i) {
    Dot dot = stimulus_at(unit, one_block, i);
    dot.position = 0;
    ref->run(dot, compare);
    if (is_witness) return dot;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Dot> find_witness(const Unit& unit, const Claim& claim, const Sources& blocks,
                                std::chrono::milliseconds limit) {
  const Netlist netlist = expand(unit);
  // An overflow is the design's own, so there the RTL agrees with ref.
  if (claim.kind != Claim::Kind::kNoOverflow) {
    if (auto dot = simulated_witness(unit, netlist, claim, blocks)) return dot;
  }
  return solved_witness(unit, netlist, claim, blocks, limit);
}

}  // namespace mmalab::rtl
