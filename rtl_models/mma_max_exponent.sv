// The maximum tree: the exponent E that an alignment shifter brings its inputs to.
//
// Each lane, and the result, is {has_exponent, exponent}. E is the largest exponent present, but at
// least Floor; with FixedPoint it is 0. If no lane has an exponent, the result has none. InExpBits
// must hold Floor, and ExpBits must hold E. Combinational.
module mma_max_exponent #(
  parameter int Lanes      = 17,
  parameter int InExpBits  = 9,
  parameter int ExpBits    = 9,
  parameter bit HasFloor   = 1'b0,
  parameter int Floor      = 0,
  parameter bit FixedPoint = 1'b0,
  localparam int LaneBits = 1 + InExpBits
) (
  input  logic [Lanes*LaneBits-1:0] exponents_i,
  output logic [ExpBits:0]          max_exponent_o
);

  // With the sign bit inverted, lanes compare as unsigned numbers, and an absent exponent loses.
  localparam logic [LaneBits-1:0] SignBit = LaneBits'(1) << (InExpBits - 1);

  logic [Lanes-1:0] present;

  // Leaves come first, and each later node takes the next two that have no parent yet.
  for (genvar n = 0; n < 2 * Lanes - 1; n++) begin : g_node
    logic [LaneBits-1:0] key;
    if (n < Lanes) begin : g_leaf
      assign key = exponents_i[n*LaneBits+:LaneBits] ^ SignBit;
      assign present[n] = key[InExpBits];
    end else begin : g_compare
      localparam int Left = 2 * (n - Lanes);
      assign key = g_node[Left].key > g_node[Left+1].key ? g_node[Left].key : g_node[Left+1].key;
    end
  end

  logic                        has_exponent;
  logic signed [InExpBits-1:0] largest;
  logic        [ExpBits-1:0]   exponent;

  assign {has_exponent, largest} = g_node[2*Lanes-2].key ^ SignBit;
  assign exponent = HasFloor && 32'(largest) < Floor ? ExpBits'(Floor) : ExpBits'(largest);
  assign max_exponent_o = FixedPoint ? {|present, ExpBits'(0)}
                                     : {has_exponent, exponent & {ExpBits{has_exponent}}};

endmodule
