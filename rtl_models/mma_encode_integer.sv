// The encoder of a two's complement integer.
//
// The term must be finite, with no fraction bits and the exponent 0. A value that does not fit
// wraps modulo 2^Bits, or with Saturate is clamped. Combinational.
module mma_encode_integer #(
  parameter int InSigBits = 38,
  parameter int Bits      = 32,
  parameter bit Saturate  = 1'b0
) (
  input  logic [4+1+InSigBits-1:0] term_i,
  output logic [Bits-1:0]          code_o
);

  logic [1:0]           unused_kind, unused_exponent;
  logic                 negative;
  logic [InSigBits-1:0] magnitude;

  assign {unused_kind, negative, unused_exponent, magnitude} = term_i;

  // The most negative value counts as too large, and is clamped to itself.
  logic too_large;

  assign too_large = magnitude >> (Bits - 1) != '0;
  assign code_o = Saturate && too_large ? {negative, {(Bits - 1){!negative}}} :
                  negative              ? -(Bits'(magnitude)) : Bits'(magnitude);

endmodule
