#include "rtl/prove/claims.h"

#include "rtl/emit/verilog_text.h"

namespace mmalab {
std::span<const EmbeddedFile> specification_files();
}

namespace mmalab::rtl {
namespace {

std::string subject_of(const Cell& cell) {
  const auto width = [&](int input) { return cell.inputs[input].type.width(); };
  const int lanes = cell.inputs.front().lanes;
  const int result = cell.output.type.width();
  if (cell.module == "mma_multiply") return "signs, exponents, special values";
  if (cell.module == "mma_max_exponent") return concat("maximum of ", lanes, " exponents");
  if (cell.module == "mma_offset_exponent") return concat("offset of ", cell.number("Offset"));
  if (cell.module == "mma_running_sum") return concat("running sum, ", result, " bits");
  if (cell.module == "mma_nan_rule")
    return concat("NaN rule on ", lanes, lanes == 1 ? " term" : " terms");
  if (cell.module.starts_with("mma_align"))
    return concat("shifter, ", width(0), " to ", result, " bits");
  if (cell.module == "mma_add") return concat("sum of ", lanes, " terms of ", width(0), " bits");
  if (cell.module == "mma_round") return concat("rounder, ", width(0), " to ", result, " bits");
  if (cell.module.starts_with("mma_decode")) return concat("decoder, ", width(0), " bits");
  return concat("encoder, ", result, " bits");
}

// x * y, or the sum of the rows that a truncated array has.
std::string product_text(const Cell& array, const std::string& x, const std::string& y) {
  const Multiplier truncation = truncation_of(array);
  if (!truncation.is_truncated()) return concat(x, " * ", y);
  std::vector<std::string> rows;
  for (int j = truncation.y_ignored_bits; j < array.inputs[1].bits(); ++j) {
    const int lowest = std::max(truncation.x_ignored_bits, truncation.dropped_columns - j);
    rows.push_back(concat("((", x, " >> ", lowest, ") * y_i[", j, "] << ", lowest + j, ")"));
  }
  return join(rows, " + ");
}

// Declares `signal`, with one bit for each lane of the port: whether that lane is legal.
std::string legality_text(const CellPort& port, const std::string& signal) {
  std::string text = concat("  ", logic_type(port.lanes), " ", signal, ";\n");
  if (port.carries == Carries::kBits) return text + concat("  assign ", signal, " = '1;\n");
  Bindings parameters{{"ExpBits", concat(exponent_bits(port.type))},
                      {"MinExponent", concat(port.type.min_exponent)},
                      {"MaxExponent", concat(port.type.max_exponent)}};
  const bool is_term = port.carries != Carries::kExponent;
  if (is_term) {
    parameters.insert(parameters.end(),
                      {{"SigBits", concat(port.type.width())},
                       {"Aligned", port.carries == Carries::kAlignedTerm ? "1" : "0"},
                       {"Rounded", port.carries == Carries::kRoundedTerm ? "1" : "0"}});
  }
  std::vector<std::pair<std::string, Bindings>> lanes;
  lanes.reserve(port.lanes);
  for (int lane = 0; lane < port.lanes; ++lane) {
    lanes.push_back({concat("u_", signal, lane),
                     {{"value_i", lane_of(port.name, lane, port.lane_bits())},
                      {"holds_o", concat(signal, "[", lane, "]")}}});
  }
  return text +
         instances_text(is_term ? "spec_legal_term" : "spec_legal_exponent", parameters, lanes);
}

// What a block may rely on beyond each input being legal, because the block before it shows it.
std::string relation_between_inputs(const Cell& cell) {
  if (cell.module.starts_with("mma_align")) {
    const CellPort& term = cell.inputs.front();
    const int common = exponent_bits(cell.output.type);
    const int low = term.type.width();
    const int has_exponent = low + exponent_bits(term.type);
    return concat("(!term_i[", has_exponent, "] || (max_exponent_i[", common,
                  "] && $signed(term_i[", has_exponent - 1, ":", low,
                  "]) <= $signed(max_exponent_i[", common - 1, ":0]) + (", cell.number("Lift"),
                  ")))");
  }
  if (cell.module != "mma_add") return "1'b1";
  const CellPort& terms = cell.inputs.front();
  std::vector<std::string> equalities;
  equalities.reserve(terms.lanes);
  const auto exponent = [&](int lane) {
    return concat("terms_i[", lane * terms.lane_bits() + terms.type.width(),
                  "+:", exponent_bits(terms.type) + 1, "]");
  };
  for (int lane = 0; lane < terms.lanes; ++lane) {
    equalities.push_back(exponent(lane) + " == " + exponent(0));
  }
  return join(equalities, " && ");
}

std::string claim_body(const Claim& claim) {
  const Cell& cell = claim.cell();
  std::string text;
  std::vector<std::string> premises{relation_between_inputs(cell)};
  for (const CellPort& port : cell.inputs) {
    text += legality_text(port, port.name + "_legal");
    premises.push_back(concat("(&", port.name, "_legal)"));
  }
  const int parts = holds_port(claim).bits();
  text += concat("  ", logic_type(parts), " shown;\n  assign holds_o = ", join(premises, " && "),
                 " ? shown : '1;\n");

  std::vector<CellPort> ports = cell.inputs;
  if (claim.kind == Claim::Kind::kNoOverflow) {
    Bindings connections = same_names(ports);
    connections.emplace_back("holds_o", "shown");
    return text + instances_text("spec_no_overflow", cell.parameters, {{"u_spec", connections}});
  }
  if (claim.kind == Claim::Kind::kProducts) {
    const Cell array = array_cell(cell);
    const std::string x = lane_of("x_i", 0, array.inputs[0].bits());
    const std::string y = lane_of("y_i", 0, array.inputs[1].bits());
    return concat(text, "  ", logic_type(array.output.bits()), " product;\n",
                  instances_text(array.module, array.parameters,
                                 {{"u_rtl", {{"x_i", x}, {"y_i", y}, {"product_o", "product"}}}}),
                  "  assign shown = product == ", product_text(array, x, y), ";\n");
  }
  ports.push_back(cell.output);
  Bindings connections = same_names(ports);
  text += concat("  ", logic_type(cell.output.bits()), " ", cell.output.name, ";\n",
                 instances_text(cell.module, cell.parameters, {{"u_rtl", connections}}),
                 legality_text(cell.output, "output_legal"), "  assign shown[0] = output_legal;\n");
  connections.emplace_back("holds_o", concat("shown[", parts - 1, ":1]"));
  return text + instances_text("spec_" + cell.module.substr(std::string_view("mma_").size()),
                               cell.parameters, {{"u_spec", connections}});
}

}  // namespace

std::vector<Claim> claims_of(const Netlist& netlist) {
  std::vector<Claim> claims;
  for (const BlockInstances& block : instantiate(netlist)) {
    const std::size_t first = claims.size();
    for (const Instance& instance : block.instances) {
      if (claims.size() == first || claims.back().cell() != instance.cell) {
        claims.push_back({Claim::Kind::kMeetsSpecification, block.name, subject_of(instance.cell)});
      }
      claims.back().instances.push_back(instance);
    }
    const Cell& cell = block.instances.front().cell;
    if (cell.module == "mma_multiply") {
      claims.push_back({Claim::Kind::kProducts, block.name,
                        concat("array, ", cell.inputs[0].type.width(), " x ",
                               cell.inputs[1].type.width(), " bits"),
                        block.instances});
    } else if (cell.module == "mma_add" && cell.number("SumBits") > cell.number("InSigBits")) {
      // A sum that is no wider than its terms is one that is meant to wrap.
      claims.push_back({Claim::Kind::kNoOverflow, block.name,
                        concat("no overflow in ", cell.number("SumBits"), " bits"),
                        block.instances});
    }
  }
  return claims;
}

CellPort holds_port(const Claim& claim) {
  if (claim.kind != Claim::Kind::kMeetsSpecification) return bits_port("holds_o", 1);
  // One bit is for the output's legality. A maximum is far quicker to prove one lane at a time.
  const bool is_maximum = claim.cell().module == "mma_max_exponent";
  return bits_port("holds_o", 2 + (is_maximum ? claim.cell().inputs.front().lanes : 0));
}

Sources claim_sources(const Claim& claim, const Sources& blocks) {
  Sources all = blocks;
  for (SourceFile& file : sources_from(specification_files())) all.push_back(std::move(file));
  all.push_back({concat(kClaimModule, ".sv"),
                 concat(module_header(kClaimModule, claim.cell().inputs, {holds_port(claim)}),
                        claim_body(claim), "endmodule\n")});
  return needed_by({kClaimModule}, all);
}

Cell array_cell(const Cell& multiplier) {
  const int x_bits = multiplier.inputs[0].type.width();
  const int y_bits = multiplier.inputs[1].type.width();
  const int bits = multiplier.output.type.width();
  Cell array{"mma_multiplier_array",
             {{"XBits", concat(x_bits)}, {"YBits", concat(y_bits)}, {"Bits", concat(bits)}},
             {bits_port("x_i", x_bits), bits_port("y_i", y_bits)},
             bits_port("product_o", bits)};
  for (const char* name : {"XIgnored", "YIgnored", "DroppedColumns"}) {
    if (multiplier.number(name) > 0)
      array.parameters.emplace_back(name, concat(multiplier.number(name)));
  }
  return array;
}

Multiplier truncation_of(const Cell& array) {
  return {.x_ignored_bits = array.number("XIgnored"),
          .y_ignored_bits = array.number("YIgnored"),
          .dropped_columns = array.number("DroppedColumns")};
}

}  // namespace mmalab::rtl
