// The encoder of a signed floating-point format: a term becomes a code.
//
// The term must come from a rounder whose grid lies in the format, so nothing is lost. Padding bits
// are 0, and -0 becomes 0 unless the format has both zeros. Combinational.
module mma_encode #(
  parameter int          InExpBits       = 8,
  parameter int          InSigBits       = 24,  // one integer bit, and at most FracBits more
  parameter int          FieldBits       = 8,   // of the biased exponent
  parameter int          FracBits        = 23,
  parameter int          PaddingBits     = 0,
  parameter int          Bias            = 127,
  parameter bit          HasNegativeZero = 1'b1,
  parameter logic [63:0] InfinityCode    = 64'h7f800000,  // the positive one
  parameter logic [63:0] NanCode         = 64'h7fffffff,
  localparam int CodeBits = 1 + FieldBits + FracBits + PaddingBits
) (
  input  logic [4+InExpBits+InSigBits-1:0] term_i,
  output logic [CodeBits-1:0]              code_o
);

  logic                        is_nan, is_infinite, negative, has_exponent;
  logic signed [InExpBits-1:0] exponent;
  logic        [InSigBits-1:0] significand;

  assign {is_nan, is_infinite, negative, has_exponent, exponent, significand} = term_i;

  logic                 unused_exponent_top;
  logic [FieldBits-1:0] exp_biased;
  logic [InSigBits-1:0] fraction;  // at the top, without the hidden bit
  logic [CodeBits-2:0]  magnitude;

  assign unused_exponent_top = ^exponent;
  assign exp_biased = significand[InSigBits-1] ? FieldBits'(exponent) + FieldBits'(Bias) : '0;
  assign fraction   = significand << 1;
  assign magnitude  = (CodeBits - 1)'({exp_biased, fraction} >> 1) <<
                      (FracBits + 1 - InSigBits + PaddingBits);

  assign code_o = is_nan      ? NanCode[CodeBits-1:0] :
                  is_infinite ? {negative, InfinityCode[CodeBits-2:0]} :
                                {negative && (has_exponent || HasNegativeZero), magnitude};

endmodule
