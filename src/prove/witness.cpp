#include "prove/witness.h"

#include "engine/chain.h"
#include "prove/solver.h"
#include "rtl/top_module.h"
#include "rtl/verilog_text.h"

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
    } else {
      const bool is_scale = unit.scale && port.name.starts_with("scale");
      const int lanes =
          is_scale ? (depth - 1) / unit.scale->lanes + 1 : std::min(depth, port.lanes);
      question.inputs.push_back(bits_port(value, port.lane_bits(), lanes));
    }
    body += concat("  wire ", logic_type(port.bits()), " ", port.name, " = ", value, ";\n");
  }
  const int parts = holds_port(claim).bits();
  const int watched = static_cast<int>(claim.instances.size());
  body += concat("  ", logic_type(output_port(netlist).bits()), " d_o;\n", datapath_text(netlist),
                 "  ", logic_type(watched * parts), " holds;\n  assign holds_o = &holds;\n");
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

}  // namespace

std::optional<Dot> find_witness(const Unit& unit, const Claim& claim, const Sources& blocks,
                                std::chrono::milliseconds limit) {
  const Netlist netlist = expand(unit);
  const int full_depth = std::min(unit.n_fma, unit.k.value_or(unit.n_fma));
  // Few products make a small problem and a readable row. Only an overflow needs many.
  std::vector<int> depths{full_depth};
  if (claim.kind != Claim::Kind::kNoOverflow && full_depth > 2) depths.insert(depths.begin(), 2);
  for (const int depth : depths) {
    const Question question = witness_question(unit, netlist, claim, blocks, depth);
    const Answer answer = solve(question, limit / std::ssize(depths));
    if (answer.kind != Answer::Kind::kCounterExample) continue;
    const auto codes = [&](Port port) {
      const auto index = static_cast<std::size_t>(port);
      return index < question.inputs.size()
                 ? lane_codes(question.inputs[index], answer.inputs[index])
                 : std::vector<Code>{};
    };
    return Dot{codes(Port::kA), codes(Port::kB), codes(Port::kC).front(), codes(Port::kScaleA),
               codes(Port::kScaleB)};
  }
  return std::nullopt;
}

}  // namespace mmalab::rtl
