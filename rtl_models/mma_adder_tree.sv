// A balanced tree of two-input adders: the sum of the addends, modulo 2^Bits.
//
// Nodes below Addends are the leaves, and each later node adds the next two that have no parent
// yet, so the depth is ceil(log2(Addends)). Combinational.
module mma_adder_tree #(
  parameter int Addends = 17,
  parameter int Bits    = 33
) (
  input  logic [Addends*Bits-1:0] addends_i,
  output logic [Bits-1:0]         sum_o
);

  for (genvar n = 0; n < 2 * Addends - 1; n++) begin : g_node
    logic [Bits-1:0] sum;
    if (n < Addends) begin : g_leaf
      assign sum = addends_i[n*Bits+:Bits];
    end else begin : g_adder
      assign sum = g_node[2*(n-Addends)].sum + g_node[2*(n-Addends)+1].sum;
    end
  end

  assign sum_o = g_node[2*Addends-2].sum;

endmodule
