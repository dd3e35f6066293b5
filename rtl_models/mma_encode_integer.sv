// The encoder of a two's complement integer or fixed-point number.
//
// The term must have the format's fraction bits and the exponent 0. A value that does not fit wraps
// modulo 2^Bits, or with Saturate is clamped. Only with HasSpecials may the term be an infinity,
// which is clamped, or a NaN, which gives NanCode. Combinational.
module mma_encode_integer #(
  parameter int          InSigBits   = 38,
  parameter int          Bits        = 32,
  parameter bit          Saturate    = 1'b0,
  parameter bit          HasSpecials = 1'b0,
  parameter logic [63:0] NanCode     = '0
) (
  input  logic [4+1+InSigBits-1:0] term_i,
  output logic [Bits-1:0]          code_o
);

  logic [1:0]           unused_exponent;
  logic                 is_nan, is_infinite, negative;
  logic [InSigBits-1:0] magnitude;

  assign {is_nan, is_infinite, negative, unused_exponent, magnitude} = term_i;

  // The most negative value counts as too large, and is clamped to itself.
  logic too_large, clamps;

  assign too_large = magnitude >> (Bits - 1) != '0;
  assign clamps    = (Saturate && too_large) || (HasSpecials && is_infinite);
  assign code_o = HasSpecials && is_nan ? NanCode[Bits-1:0] :
                  clamps                ? {negative, {(Bits - 1){!negative}}} :
                  negative              ? -(Bits'(magnitude)) : Bits'(magnitude);

endmodule
