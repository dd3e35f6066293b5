#include "rtl/prove/prove.h"

#include <map>

#include "rtl/emit/verilog_text.h"
#include "rtl/prove/claims.h"
#include "rtl/prove/products.h"
#include "rtl/prove/solver.h"
#include "rtl/prove/witness.h"
#include "rtl/tools/tools.h"

namespace mmalab::rtl {
namespace {

Wide from_binary(std::string_view digits) {
  Wide value;
  for (const char digit : digits) value = shift_left(value, 1) + Wide(digit == '1' ? 1 : 0);
  return value;
}

// One lane of a port, from its bits with the top one first.
std::string lane_text(const CellPort& port, std::string_view bits) {
  if (port.carries == Carries::kBits) return hex_text(from_binary(bits), port.lane_bits());
  const bool is_term = port.carries != Carries::kExponent;
  const std::string_view fields = bits.substr(is_term ? kTermFlagBits - 1 : 0);
  const int width = exponent_bits(port.type);
  const int value = static_cast<int>(low_word(from_binary(fields.substr(1, width)))) -
                    (fields[1] == '1' ? 1 << width : 0);
  std::string exponent = fields[0] == '1' ? concat("exponent ", value) : "no exponent";
  if (!is_term) return exponent;
  if (bits[0] == '1') return "nan";
  const char* sign = bits[2] == '1' ? "-" : "+";
  if (bits[1] == '1') return concat(sign, "inf");
  const Wide magnitude = unpacked_term(port.type, from_binary(bits), port.is_twos).significand;
  return concat(sign, hex_text(magnitude, port.type.width()), ", ", exponent);
}

Finding solve_claim(const Claim& claim, const Sources& sources, std::chrono::milliseconds limit) {
  const std::vector<CellPort>& ports = claim.cell().inputs;
  const bool is_sum =
      claim.kind == Claim::Kind::kMeetsSpecification && claim.cell().acts_as("mma_add");
  const Answer answer =
      solve({sources, kClaimModule, ports, holds_port(claim), is_sum, idle_port()}, limit);
  if (answer.kind == Answer::Kind::kAlwaysHolds) return {.verdict = Verdict::kProved};
  if (answer.kind == Answer::Kind::kTimedOut) return {.verdict = Verdict::kTimedOut};
  if (answer.kind == Answer::Kind::kVacuous) return {.verdict = Verdict::kVacuous};
  Finding finding{.verdict = Verdict::kFailed};
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const CellPort& port = ports[i];
    for (int lane = 0; lane < port.lanes; ++lane) {
      const std::string_view bits =
          std::string_view(answer.inputs[i])
              .substr(port.bits() - (lane + 1) * port.lane_bits(), port.lane_bits());
      finding.counter_example.push_back(concat(
          port.name, port.lanes == 1 ? "" : concat("[", lane, "]"), " = ", lane_text(port, bits)));
    }
  }
  return finding;
}

Finding run_array(const Claim& claim, const Sources& blocks) {
  const Cell array = array_cell(claim.cell());
  const ProductCheck check = check_products(array, blocks);
  if (!check.wrong) {
    return {.verdict = check.is_exhaustive ? Verdict::kEnumerated : Verdict::kSimulated,
            .cases = check.pairs};
  }
  return {.verdict = Verdict::kFailed,
          .counter_example = {"x_i = " + hex_text(check.wrong->first, array.inputs[0].bits()),
                              "y_i = " + hex_text(check.wrong->second, array.inputs[1].bits())}};
}

std::vector<Claim> chosen_claims(const Netlist& netlist, const std::vector<std::string>& only) {
  std::vector<Claim> claims = claims_of(netlist);
  if (only.empty()) return claims;
  std::vector<std::string> names = names_in(instantiate(netlist));
  for (const std::string& name : only) {
    if (std::find(names.begin(), names.end(), name) != names.end()) continue;
    throw Error("the unit has no block ", quoted_text(name), "; its blocks are ", join(names));
  }
  std::erase_if(claims, [&](const Claim& claim) {
    return std::find(only.begin(), only.end(), claim.block) == only.end();
  });
  return claims;
}

// Yosys proves and Verilator enumerates, so the two must read the same text.
void require_unconditional(const Sources& blocks) {
  for (const SourceFile& file : blocks) {
    for (const char* mark : {"`ifdef", "`ifndef", "translate_off"}) {
      if (file.text.find(mark) == std::string::npos) continue;
      throw Error(file.name, " has ", mark,
                  ", with which Yosys and Verilator could read different ",
                  "designs; prove takes blocks without conditional text");
    }
  }
}

}  // namespace

std::vector<Finding> prove(const Unit& unit, const ProveOptions& options) {
  require_unconditional(options.blocks);
  const std::vector<Claim> claims = chosen_claims(expand(unit), options.only);
  for (const Tool& tool : {kYosys, kZ3}) require_tool(tool);
  // Blocks with the same parameters make the same claim, which is checked once.
  std::map<std::string, Finding> known;
  std::vector<Finding> findings;
  for (const Claim& claim : claims) {
    if (options.on_progress) options.on_progress(concat(claim.block, ": ", claim.subject));
    const Sources sources = claim_sources(claim, options.blocks);
    const auto [entry, is_new] = known.try_emplace(all_text(sources));
    if (is_new) {
      entry->second = claim.kind == Claim::Kind::kProducts
                          ? run_array(claim, options.blocks)
                          : solve_claim(claim, sources, options.limit);
    }
    Finding& finding = findings.emplace_back(entry->second);
    finding.block = claim.block;
    finding.subject = claim.subject;
    if (is_new && finding.verdict == Verdict::kFailed) {
      finding.witness = find_witness(unit, claim, options.blocks, options.limit);
    }
  }
  return findings;
}

}  // namespace mmalab::rtl
