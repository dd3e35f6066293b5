// The encoder of a two's complement term as an integer or fixed-point number.
//
// As the ordinary integer encoder, but nothing is negated. Combinational.
module mma_encode_twos #(
  parameter int          InSigBits   = 38,
  parameter int          Bits        = 32,
  parameter bit          Saturate    = 1'b0,
  parameter bit          HasSpecials = 1'b0,
  parameter logic [63:0] NanCode     = '0
) (
  input  logic [4+1+InSigBits:0] term_i,
  output logic [Bits-1:0]        code_o
);

  logic        [1:0]         unused_exponent;
  logic                      is_nan, is_infinite, negative;
  logic signed [InSigBits:0] value, top;

  assign {is_nan, is_infinite, negative, unused_exponent, value} = term_i;

  logic clamps;

  // A value fits if its bits from the code's sign upward are all alike.
  assign top    = value >>> (Bits - 1);
  assign clamps = (Saturate && |top && !(&top)) || (HasSpecials && is_infinite);
  assign code_o = HasSpecials && is_nan ? NanCode[Bits-1:0] :
                  clamps                ? {negative, {(Bits - 1){!negative}}} : Bits'(value);

endmodule
