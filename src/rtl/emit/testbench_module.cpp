#include "rtl/emit/testbench_module.h"

#include "model/engine/chain.h"
#include "model/engine/ref.h"
#include "rtl/emit/pipeline.h"
#include "rtl/emit/verilog_text.h"
#include "vectors/stimulus/stimulus.h"

namespace mmalab::rtl {
namespace {

// One literal for a whole port, with lane 0 in the lowest bits.
std::string port_literal(const CellPort& port, const std::uint64_t* words) {
  std::string digits;
  for (int low = (port.bits() - 1) / 4 * 4; low >= 0; low -= 4) {
    std::uint64_t digit = 0;
    for (int bit = std::min(low + 4, port.bits()) - 1; bit >= low; --bit) {
      const int in_lane = bit % port.lane_bits();
      const std::uint64_t word = words[bit / port.lane_bits() * port.lane_words() + in_lane / 64];
      digit = digit << 1 | (bit_at(word, in_lane % 64) ? 1 : 0);
    }
    append_hex(digits, digit, 4);
  }
  return concat(port.bits(), "'h", digits);
}

// One concatenation of the inputs and the outputs for each vector.
std::vector<std::string> vector_rows(const Unit& unit, const Netlist& netlist, int count) {
  const std::vector<CellPort> ports = input_ports(netlist);
  std::size_t size = 0;
  for (const CellPort& port : ports)
    size += static_cast<std::size_t>(port.lanes) * port.lane_words();
  std::vector<std::uint64_t> words(size);
  std::vector<std::string> rows;
  const auto add_row = [&](const BlockSpan&, const Netlist&, const BlockInputs& inputs, Code d) {
    flatten_inputs(netlist, inputs, words.data());
    std::vector<std::string> values;
    const std::uint64_t* next = words.data();
    for (const CellPort& port : ports) {
      values.push_back(port_literal(port, next));
      next += static_cast<std::ptrdiff_t>(port.lanes) * port.lane_words();
    }
    values.push_back(port_literal(output_port(netlist), &d));
    if (const auto tap = netlist.carried) {
      const WireType& type = netlist.type_of(*tap);
      const Wide bits = packed_term(type, trace_block(netlist, inputs)[tap->node][tap->lane]);
      values.push_back(concat(term_bits(type), "'h", hex_text(bits, term_bits(type)).substr(2)));
    }
    rows.push_back(concat("    {", join(values), "}"));
  };
  const auto engine = make_ref_engine(unit);
  // A running sum is resumed only in an instruction's second block.
  const int two_blocks = std::min(2 * unit.n_fma, unit.k.value_or(2 * unit.n_fma));
  const StimulusOptions options{.depth = netlist.carried ? two_blocks
                                                         : static_cast<int>(block_depth(unit))};
  for (const Dot& dot : make_stimulus(unit, options, count)) engine->run(dot, add_row);
  rows.resize(count);
  return rows;
}

// Up to where the outputs of vector i can be compared with `expected`.
std::string loop_start(const std::string& inputs, int stages) {
  if (stages == 0) {
    return concat("    for (int i = 0; i < Count; i++) begin\n      {", inputs,
                  ", expected} = Vectors[i];\n      #1;\n");
  }
  return concat(R"(    {clk_i, rst_ni, valid_i} = 3'b010;
    #1 rst_ni = 1'b0;
    #1 rst_ni = 1'b1;
    for (int i = )",
                1 - stages, R"(; i < Count; i++) begin
      automatic int entering = i + )",
                stages - 1, R"(;
      valid_i = entering < Count;
      if (valid_i) {)",
                inputs, R"(, expected} = Vectors[entering];
      #1 clk_i = 1'b1;
      #1 clk_i = 1'b0;
      if (valid_o !== (i >= 0)) $fatal(1, "FAIL: valid_o is wrong in cycle %0d", entering);
      if (i < 0) continue;
      expected = $bits(expected)'(Vectors[i]);
)");
}

}  // namespace

SourceFile testbench_source(const Unit& unit, const std::string& top, int count, int stages) {
  const Netlist netlist = expand(unit);
  std::vector<CellPort> ports = input_ports(netlist);
  std::vector<std::string> columns = names_in(ports);
  int output_bits = 0;
  for (const CellPort& port : output_ports(netlist)) {
    ports.push_back(port);
    output_bits += port.bits();
  }
  const std::string outputs = netlist.carried ? "{d_o, running_o}" : "d_o";

  int row_bits = 0;
  for (const CellPort& port : ports) row_bits += port.bits();
  if (stages > 0) {
    ports = clocked_inputs(netlist);
    for (const CellPort& port : clocked_outputs(netlist)) ports.push_back(port);
  }
  std::string signals;
  for (const CellPort& port : ports) {
    signals += concat("  ", logic_type(port.bits()), " ", port.name, ";\n");
  }
  // A table and a loop: a call for each vector takes Verilator minutes to compile.
  return {
      top + "_tb.sv",
      concat("// Checks ", top, " against results of mmalab's reference model.\n", "module ", top,
             "_tb;\n\n  localparam int Count = ", count, ";\n  localparam ", logic_type(row_bits),
             " Vectors[Count] = '{\n", join(vector_rows(unit, netlist, count), ",\n"), "\n  };\n\n",
             signals, "  ", logic_type(output_bits), " expected;\n  int failed = 0;\n\n",
             instances_text(top, {}, {{"u_unit", same_names(ports)}}), "\n  initial begin\n",
             loop_start(join(columns), stages), R"(      if ()", outputs, R"( !== expected) begin
        $display("vector %0d: expected %h, computed %h", i, expected, )",
             outputs, R"();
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
