// The decoder of one integer or fixed-point number, two's complement or unsigned.
//
// The term is its sign and magnitude, with the format's fraction bits and the exponent 0; a zero
// has no exponent. Lossless. Every code is legal. Combinational.
module mma_decode_integer #(
  parameter bit Signed = 1'b1,
  parameter int Bits   = 8
) (
  input  logic [Bits-1:0]     code_i,
  output logic [4+1+Bits-1:0] term_o
);

  logic            negative;
  logic [Bits-1:0] magnitude;

  assign negative  = Signed && code_i[Bits-1];
  assign magnitude = negative ? -code_i : code_i;
  assign term_o    = {mma_pkg::Finite, negative, code_i != '0, 1'b0, magnitude};

endmodule
