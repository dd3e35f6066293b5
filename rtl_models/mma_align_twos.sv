// One lane of an alignment to fixed point, which gives a two's complement term.
//
// The term is negated while it is still narrow, and then shifted left to its place among FracBits
// fraction bits. It keeps its kind and its sign. Lossless: FracBits must reach its lowest bit at
// MinExponent, and SigBits its highest at MaxExponent. Combinational.
module mma_align_twos #(
  parameter int InExpBits   = 6,
  parameter int InSigBits   = 8,
  parameter int InFracBits  = 6,
  parameter int SigBits     = 36,
  parameter int FracBits    = 18,
  parameter int MinExponent = -12,
  parameter int MaxExponent = 16,
  parameter bit InTwos      = 1'b0,  // the input is in two's complement already
  localparam int InValueBits = InSigBits + (InTwos ? 1 : 0)
) (
  input  logic [4+InExpBits+InValueBits-1:0] term_i,
  input  logic [1:0]                         max_exponent_i,  // {has_exponent, 0}
  output logic [4+1+SigBits:0]               term_o
);

  logic        [1:0]             kind;
  logic                          negative, unused_has_exponent, unused_exponent_top;
  logic signed [InExpBits-1:0]   exponent;
  logic        [InValueBits-1:0] significand;

  assign {kind, negative, unused_has_exponent, exponent, significand} = term_i;
  assign unused_exponent_top = ^exponent;

  localparam int Span         = MaxExponent - MinExponent;
  localparam int DistanceBits = mma_pkg::larger($clog2(Span + 1), 1);
  localparam int Lowest       = MinExponent + FracBits - InFracBits;

  logic signed [InSigBits:0]      value;
  logic        [DistanceBits-1:0] distance;  // of no meaning without an exponent, but the value is 0
  logic        [SigBits:0]        placed;

  assign value = negative && !InTwos ? -((InSigBits + 1)'(significand))
                                     : (InSigBits + 1)'(significand);
  assign distance = Span > 0 ? DistanceBits'(exponent) - DistanceBits'(MinExponent) : '0;
  assign placed   = (SigBits + 1)'(value) << distance;

  assign term_o = {kind, negative, max_exponent_i, placed << Lowest};

endmodule
