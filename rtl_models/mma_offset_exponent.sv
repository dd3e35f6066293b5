// A term's exponent as it counts in the maximum tree: plus Offset.
//
// The input and the output are {has_exponent, exponent}, with 0 for an absent exponent. ExpBits
// must hold the sum. Combinational.
module mma_offset_exponent #(
  parameter int InExpBits = 8,
  parameter int ExpBits   = 8,
  parameter int Offset    = -2
) (
  input  logic [InExpBits:0] exponent_i,
  output logic [ExpBits:0]   exponent_o
);

  logic                        has_exponent, unused_exponent_top;
  logic signed [InExpBits-1:0] exponent;

  assign {has_exponent, exponent} = exponent_i;
  assign unused_exponent_top      = ^exponent;
  assign exponent_o = has_exponent ? {1'b1, ExpBits'(exponent) + ExpBits'(Offset)} : '0;

endmodule
