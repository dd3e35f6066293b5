// The decoder of one floating-point code: sign, exponent, fraction and padding, from the top.
//
// The term has one integer bit and FracBits fraction bits. Lossless, but for the padding, which is
// ignored, and for Flush, which turns a subnormal into a zero of its sign. A subnormal has the
// least normal exponent, and a zero has none. Every code is legal. Combinational.
module mma_decode #(
  parameter bit                  Signed      = 1'b1,
  parameter int                  FieldBits   = 5,     // of the biased exponent
  parameter int                  FracBits    = 10,
  parameter int                  PaddingBits = 0,
  parameter int                  UnusedBits  = 0,     // above an unsigned code; ignored too
  parameter int                  Bias        = 15,
  parameter bit                  HasInfinity = 1'b1,  // just above the largest finite magnitude
  parameter mma_pkg::nan_codes_e NanCodes    = mma_pkg::NanIeee,
  parameter bit                  HasZero     = 1'b1,  // else the lowest exponent is a normal one
  parameter bit                  Flush       = 1'b0,
  parameter int                  ExpBits     = 5,
  localparam int MagnitudeBits = FieldBits + FracBits,
  localparam int CodeBits      = (Signed ? 1 : UnusedBits) + MagnitudeBits + PaddingBits,
  localparam int SigBits       = FracBits + 1
) (
  input  logic [CodeBits-1:0]          code_i,
  output logic [4+ExpBits+SigBits-1:0] term_o
);

  localparam logic [MagnitudeBits-1:0] AllOnes = {MagnitudeBits{1'b1}};
  localparam logic [MagnitudeBits-1:0] Infinity =
      NanCodes == mma_pkg::NanIeee    ? AllOnes << FracBits :
      NanCodes == mma_pkg::NanAllOnes ? AllOnes << 1 : AllOnes;

  logic                     sign, unused_padding;
  logic [MagnitudeBits-1:0] magnitude;
  logic [FieldBits-1:0]     exp_biased;

  assign sign           = Signed && code_i[CodeBits-1];
  assign magnitude      = code_i[PaddingBits+:MagnitudeBits];
  assign exp_biased     = magnitude[FracBits+:FieldBits];
  assign unused_padding = ^code_i;

  logic is_nan, is_infinite, is_normal, has_exponent;

  assign is_nan =
      NanCodes == mma_pkg::NanIeee         ? &exp_biased && magnitude != Infinity :
      NanCodes == mma_pkg::NanAllOnes      ? &magnitude :
      NanCodes == mma_pkg::NanNegativeZero ? HasZero && sign && magnitude == '0 : 1'b0;
  assign is_infinite  = HasInfinity && magnitude == Infinity;
  assign is_normal    = !HasZero || exp_biased != '0;
  assign has_exponent = !is_nan && !is_infinite && (is_normal || (!Flush && magnitude != '0));

  localparam logic [SigBits-1:0] HiddenBit = SigBits'(1) << FracBits;

  logic [ExpBits-1:0] exponent;
  logic [SigBits-1:0] significand;

  assign exponent    = (is_normal ? ExpBits'(exp_biased) : ExpBits'(1)) - ExpBits'(Bias);
  assign significand = (magnitude[SigBits-1:0] & ~HiddenBit) | (is_normal ? HiddenBit : '0);

  assign term_o = {is_nan, is_infinite, sign && !is_nan, has_exponent,
                   exponent & {ExpBits{has_exponent}}, significand & {SigBits{has_exponent}}};

endmodule
