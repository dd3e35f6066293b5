#include "rtl/emit/testbench_module.h"

#include "model/engine/ref.h"
#include "rtl/emit/structure.h"
#include "rtl/emit/verilog_text.h"
#include "vectors/stimulus/stimulus.h"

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

// One concatenation of the ports' values for each vector.
std::vector<std::string> vector_rows(const Unit& unit, const std::vector<CellPort>& ports,
                                     int count) {
  std::size_t lanes = 0;
  for (const CellPort& port : ports) lanes += port.lanes;
  std::vector<std::uint64_t> words(lanes);
  std::vector<std::string> rows;
  const auto add_row = [&](const BlockSpan&, const Netlist&, const BlockInputs& inputs, Code d) {
    flatten_inputs(inputs, words.data());
    words.back() = d;
    std::vector<std::string> values;
    const std::uint64_t* next = words.data();
    for (const CellPort& port : ports) {
      values.push_back(port_literal(port, next));
      next += port.lanes;
    }
    rows.push_back(concat("    {", join(values), "}"));
  };
  const auto engine = make_ref_engine(unit);
  const StimulusOptions one_block{.depth = block_depth(unit)};
  for (const Dot& dot : make_stimulus(unit, one_block, count)) engine->run(dot, add_row);
  return rows;
}

}  // namespace

SourceFile testbench_source(const Unit& unit, const std::string& top, int count) {
  const Netlist netlist = expand(unit);
  std::vector<CellPort> ports = input_ports(netlist);
  ports.push_back(output_port(netlist));

  std::string signals;
  std::vector<std::string> columns;
  int row_bits = 0;
  for (const CellPort& port : ports) {
    signals += concat("  ", logic_type(port.bits()), " ", port.name, ";\n");
    columns.push_back(&port == &ports.back() ? "expected" : port.name);
    row_bits += port.bits();
  }
  // A table and a loop: a call for each vector takes Verilator minutes to compile.
  return {
      top + "_tb.sv",
      concat("// Checks ", top, " against results of mmalab's reference model.\n", "module ", top,
             "_tb;\n\n  localparam int Count = ", count, ";\n  localparam ", logic_type(row_bits),
             " Vectors[Count] = '{\n", join(vector_rows(unit, ports, count), ",\n"), "\n  };\n\n",
             signals, "  ", logic_type(ports.back().bits()), " expected;\n  int failed = 0;\n\n",
             instances_text(top, {}, {{"u_unit", same_names(ports)}}), R"(
  initial begin
    for (int i = 0; i < Count; i++) begin
      {)",
             join(columns), R"(} = Vectors[i];
      #1;
      if (d_o !== expected) begin
        $display("vector %0d: expected %h, computed %h", i, expected, d_o);
        failed++;
      end
    end
    if (failed != 0) $fatal(1, "FAIL: %0d of %0d vectors differ", failed, Count);
    $display("PASS: %0d vectors", Count);
    $finish;
  end

endmodule
)")};
}

}  // namespace mmalab::rtl
