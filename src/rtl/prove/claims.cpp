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
  if (cell.acts_as("mma_add")) return concat("sum of ", lanes, " terms of ", width(0), " bits");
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

int value_bits(const CellPort& term) {
  return term.type.width() + (term.is_twos ? 1 : 0);
}

// The signal that has the port's terms as ordinary ones, which is how specifications read them.
CellPort plain_form(CellPort port) {
  if (port.is_twos) port.name += "_plain";
  port.is_twos = false;
  return port;
}

std::string legality_text(const CellPort& port, const std::string& signal);

// Also declares the port's plain form.
std::string twos_legality_text(const CellPort& port, const std::string& signal) {
  const CellPort plain = plain_form(port);
  std::vector<std::pair<std::string, Bindings>> lanes;
  lanes.reserve(port.lanes);
  for (int lane = 0; lane < port.lanes; ++lane) {
    lanes.push_back({concat("u_", signal, lane),
                     {{"value_i", lane_of(port.name, lane, port.lane_bits())},
                      {"term_o", lane_of(plain.name, lane, plain.lane_bits())},
                      {"holds_o", concat(signal, "_sign[", lane, "]")}}});
  }
  const Bindings parameters{{"ExpBits", concat(exponent_bits(port.type))},
                            {"SigBits", concat(port.type.width())}};
  return concat("  ", logic_type(plain.bits()), " ", plain.name, ";\n  ", logic_type(port.lanes),
                " ", signal, "_sign;\n", instances_text("spec_twos_term", parameters, lanes),
                legality_text(plain, signal + "_plain"), "  assign ", signal, " = ", signal,
                "_sign & ", signal, "_plain;\n");
}

// Declares `signal`, with one bit for each lane of the port: whether that lane is legal.
std::string legality_text(const CellPort& port, const std::string& signal) {
  std::string text = concat("  ", logic_type(port.lanes), " ", signal, ";\n");
  if (port.carries == Carries::kBits) return text + concat("  assign ", signal, " = '1;\n");
  if (port.is_twos) return text + twos_legality_text(port, signal);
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
    const int low = value_bits(term);
    const int has_exponent = low + exponent_bits(term.type);
    return concat("(!term_i[", has_exponent, "] || (max_exponent_i[", common,
                  "] && $signed(term_i[", has_exponent - 1, ":", low,
                  "]) <= $signed(max_exponent_i[", common - 1, ":0]) + (", cell.number("Lift"),
                  ")))");
  }
  if (!cell.acts_as("mma_add")) return "1'b1";
  const CellPort& terms = cell.inputs.front();
  std::vector<std::string> equalities;
  equalities.reserve(terms.lanes);
  const auto exponent = [&](int lane) {
    return concat("terms_i[", lane * terms.lane_bits() + value_bits(terms),
                  "+:", exponent_bits(terms.type) + 1, "]");
  };
  for (int lane = 0; lane < terms.lanes; ++lane) {
    equalities.push_back(exponent(lane) + " == " + exponent(0));
  }
  return join(equalities, " && ");
}

// Zeros meet almost any premise, so they do not count.
std::string no_input_is_zero(const Cell& cell) {
  std::string text = "1'b1";
  for (const CellPort& port : cell.inputs) {
    for (int lane = 0; lane < port.lanes && port.carries != Carries::kBits; ++lane) {
      const int low = lane * port.lane_bits();
      text += port.carries == Carries::kExponent
                  ? concat(" && ", port.name, "[", low + port.lane_bits() - 1, "]")
                  : concat(" && ", port.name, "[", low, "+:", value_bits(port), "] != 0");
    }
  }
  return text;
}

std::string specification_text(const Claim& claim, const std::string& holds) {
  const Cell& cell = claim.cell();
  const bool is_twos = !cell.plain_module.empty();
  const std::string& block = is_twos ? cell.plain_module : cell.module;
  Bindings parameters = is_twos ? cell.plain_parameters : cell.parameters;
  Bindings connections;
  for (const CellPort& port : cell.inputs)
    connections.emplace_back(port.name, plain_form(port).name);
  connections.emplace_back("holds_o", holds);
  if (claim.kind == Claim::Kind::kNoOverflow) {
    return instances_text("spec_no_overflow", parameters, {{"u_spec", connections}});
  }
  // A solver sees that two sums are equal only if their addends are the very same.
  if (is_twos && cell.acts_as("mma_add")) {
    parameters.emplace_back("InTwos", "1");
    connections.front().second = cell.inputs.front().name;
  }
  connections.emplace_back(cell.output.name, plain_form(cell.output).name);
  return instances_text("spec_" + block.substr(std::string_view("mma_").size()), parameters,
                        {{"u_spec", connections}});
}

// The most negative sum has no magnitude. That it cannot arise is the adder's other claim.
std::string or_overflowed(const Cell& cell) {
  if (!cell.acts_as("mma_add") || !cell.output.is_twos) return "";
  const int top = cell.output.type.width();
  return concat(" || ", cell.output.name, "[", top, ":0] == {1'b1, ", top, "'b0}");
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
  text += concat("  ", logic_type(parts), " shown;\n  wire premises = ", join(premises, " && "),
                 ";\n  assign holds_o = premises ? shown : '1;\n  assign ", idle_port().name,
                 " = !(premises && ", no_input_is_zero(cell), ");\n");

  if (claim.kind == Claim::Kind::kNoOverflow) return text + specification_text(claim, "shown");
  if (claim.kind == Claim::Kind::kProducts) {
    const Cell array = array_cell(cell);
    const std::string x = lane_of("x_i", 0, array.inputs[0].bits());
    const std::string y = lane_of("y_i", 0, array.inputs[1].bits());
    return concat(text, "  ", logic_type(array.output.bits()), " product;\n",
                  instances_text(array.module, array.parameters,
                                 {{"u_rtl", {{"x_i", x}, {"y_i", y}, {"product_o", "product"}}}}),
                  "  assign shown = product == ", product_text(array, x, y), ";\n");
  }
  std::vector<CellPort> ports = cell.inputs;
  ports.push_back(cell.output);
  text += concat("  ", logic_type(cell.output.bits()), " ", cell.output.name, ";\n",
                 instances_text(cell.module, cell.parameters, {{"u_rtl", same_names(ports)}}),
                 legality_text(cell.output, "output_legal"), "  assign shown[0] = output_legal",
                 or_overflowed(cell), ";\n");
  return text + specification_text(claim, concat("shown[", parts - 1, ":1]"));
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
    } else if (cell.acts_as("mma_add") && cell.number("SumBits") > cell.number("InSigBits")) {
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

CellPort idle_port() {
  return bits_port("idle_o", 1);
}

Sources claim_sources(const Claim& claim, const Sources& blocks) {
  Sources all = blocks;
  for (SourceFile& file : sources_from(specification_files())) all.push_back(std::move(file));
  all.push_back(
      {concat(kClaimModule, ".sv"),
       concat(module_header(kClaimModule, claim.cell().inputs, {holds_port(claim), idle_port()}),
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
