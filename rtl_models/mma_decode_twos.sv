// The decoder of one integer or fixed-point number into a two's complement term.
//
// As the ordinary integer decoder, but nothing is negated. Combinational.
module mma_decode_twos #(
  parameter bit Signed = 1'b1,
  parameter int Bits   = 32
) (
  input  logic [Bits-1:0]   code_i,
  output logic [4+1+Bits:0] term_o
);

  logic negative;

  assign negative = Signed && code_i[Bits-1];
  assign term_o   = {mma_pkg::Finite, negative, code_i != '0, 1'b0, negative, code_i};

endmodule
