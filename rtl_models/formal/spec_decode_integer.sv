// The term has the integer's value.
module spec_decode_integer #(
  parameter bit Signed = 1,
  parameter int Bits = 8
) (
  input  logic [Bits-1:0] code_i,
  input  logic [4+Bits:0] term_o,
  output logic            holds_o
);

  logic nan, infinite, negative, has_exponent;
  logic signed [31:0] exponent;
  logic [Bits-1:0] significand;
  spec_term #(.ExpBits(1), .SigBits(Bits)) u_out (.term_i(term_o), .*);

  wire signed [Bits+1:0] value     = {{2{Signed && code_i[Bits-1]}}, code_i};
  wire signed [Bits+1:0] magnitude = {2'b0, significand};

  assign holds_o = !nan && !infinite && negative == (value < 0) && has_exponent == (value != 0) &&
                   value == (negative ? -magnitude : magnitude);

endmodule
