#include "rtl/testbench_module.h"

#include "engine/ref.h"
#include "rtl/structure.h"
#include "rtl/verilog_text.h"
#include "stimulus/stimulus.h"

namespace mmalab::rtl {
namespace {

// One literal for a whole port, with lane 0 in the lowest bits.
std::string port_literal(const CellPort& port, const std::uint64_t* lanes) {
  std::string digits;
  for (int low = (port.bits() - 1) / 4 * 4; low >= 0; low -= 4) {
    std::uint64_t digit = 0;
    for (int bit = std::min(low + 4, port.bits()) - 1; bit >= low; --bit) {
      digit = digit << 1 | (bit_at(lanes[bit / port.lane_bits()], bit % port.lane_bits()) ? 1 : 0);
    }
    append_hex(digits, digit, 4);
  }
  return concat(port.bits(), "'h", digits);
}

std::string check_calls(const Unit& unit, const std::vector<CellPort>& ports, int count) {
  std::size_t lanes = 0;
  for (const CellPort& port : ports) lanes += port.lanes;
  std::vector<std::uint64_t> words(lanes);
  std::string text;
  const auto add_call = [&](const BlockSpan&, const Netlist&, const BlockInputs& inputs, Code d) {
    flatten_inputs(inputs, words.data());
    words.back() = d;
    std::vector<std::string> arguments;
    const std::uint64_t* next = words.data();
    for (const CellPort& port : ports) {
      arguments.push_back(port_literal(port, next));
      next += port.lanes;
    }
    text += concat("    check(", join(arguments), ");\n");
  };
  const auto engine = make_ref_engine(unit);
  const StimulusOptions one_block{.depth = block_depth(unit)};
  for (const Dot& dot : make_stimulus(unit, one_block, count)) engine->run(dot, add_call);
  return text;
}

}  // namespace

SourceFile testbench_source(const Unit& unit, const std::string& top, int count) {
  const Netlist netlist = expand(unit);
  std::vector<CellPort> ports = input_ports(netlist);
  ports.push_back(output_port(netlist));

  std::string signals;
  std::string drive;
  std::vector<std::string> arguments;
  for (const CellPort& port : ports) {
    const std::string value = port.name.substr(0, port.name.size() - 2);
    signals += concat("  ", logic_type(port.bits()), " ", port.name, ";\n");
    arguments.push_back(concat("input ", logic_type(port.bits()), " ", value));
    if (&port != &ports.back()) drive += concat("    ", port.name, " = ", value, ";\n");
  }
  return {
      top + "_tb.sv",
      concat("// Checks ", top, " against results of mmalab's reference model.\n",  //
             "module ", top, "_tb;\n\n", signals,                                   //
             "  int checked = 0;\n  int failed = 0;\n\n",                           //
             instances_text(top, {}, {{"u_unit", same_names(ports)}}),              //
             "\n  task automatic check(", join(arguments, ",\n                       "), ");\n",
             drive, R"(    #1;
    if (d_o !== d) begin
      $display("vector %0d: expected %h, computed %h", checked, d, d_o);
      failed++;
    end
    checked++;
  endtask

  initial begin
)",
             check_calls(unit, ports, count),
             R"(    if (failed != 0) $fatal(1, "FAIL: %0d of %0d vectors differ", failed, checked);
    $display("PASS: %0d vectors", checked);
    $finish;
  end

endmodule
)")};
}

}  // namespace mmalab::rtl
