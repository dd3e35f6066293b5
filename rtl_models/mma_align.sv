// One lane of the alignment shifter: brings a term to the common exponent E.
//
// The term is rounded by Mode to a multiple of 2^(E - KeptBits), which is where bits are lost, and
// leaves with FracBits >= KeptBits fraction bits. It keeps its kind and its sign, also when nothing
// of its significand is left. Its exponent must be at most E + Lift. Combinational.
module mma_align #(
  parameter int                 InExpBits  = 6,
  parameter int                 InSigBits  = 22,
  parameter int                 InFracBits = 20,
  parameter int                 ExpBits    = 8,
  parameter int                 SigBits    = 27,
  parameter int                 FracBits   = 25,
  parameter int                 KeptBits   = 25,
  parameter int                 Lift       = 0,     // not 0 only with an offset, or in fixed point
  parameter mma_pkg::rounding_e Mode       = mma_pkg::TowardZero,  // not a stochastic one
  parameter bit                 HasDrop    = 1'b0,  // the term is lost whole if it is shifted by
  parameter int                 DropBeyond = 0,     // more than DropBeyond
  // Holds E + Lift - exponent, unsigned. Without an offset that is the difference of two numbers of
  // this width, and known not to be negative.
  parameter int                 ShiftBits  = InExpBits > ExpBits ? InExpBits : ExpBits
) (
  input  logic [4+InExpBits+InSigBits-1:0] term_i,
  input  logic [ExpBits:0]                 max_exponent_i,  // {has_exponent, E}
  output logic [4+ExpBits+SigBits-1:0]     term_o
);

  logic        [1:0]           kind;
  logic                        negative, unused_has_exponent;
  logic signed [InExpBits-1:0] exponent;
  logic        [InSigBits-1:0] significand;
  logic signed [ExpBits-1:0]   max_exponent;

  assign {kind, negative, unused_has_exponent, exponent, significand} = term_i;
  assign max_exponent = max_exponent_i[ExpBits-1:0];

  // For a term with no exponent it means nothing, but then the significand is 0.
  logic [ShiftBits-1:0] shift;

  assign shift = ShiftBits'(max_exponent) - ShiftBits'(exponent) + ShiftBits'(Lift);

  // Unshifted, the significand's lowest bit lies Spare places above the window's. The shifter
  // reaches at least two places below the window, for the guard bit and the sticky bit.
  localparam int Spare       = Lift + KeptBits - InFracBits;
  localparam int Padding     = mma_pkg::larger(Spare + 2, 0);
  localparam int Below       = Padding - Spare;
  localparam int ShifterBits = mma_pkg::larger(InSigBits + Padding, Below + 1);

  logic [ShifterBits-1:0] shifted;
  logic                   shifted_out;

  mma_shift_right #(
    .Bits        (ShifterBits),
    .DistanceBits(ShiftBits)
  ) u_shifter (
    .value_i   (ShifterBits'(significand) << Padding),
    .distance_i(shift),
    .value_o   (shifted),
    .sticky_o  (shifted_out)
  );

  logic               guard, sticky, increment, dropped;
  logic [SigBits-1:0] kept, aligned;

  assign kept      = SigBits'(shifted[ShifterBits-1:Below]);
  assign guard     = shifted[Below-1];
  assign sticky    = shifted_out || shifted[Below-2:0] != '0;
  assign increment = mma_pkg::rounds_away(Mode, negative, kept[0], guard, sticky);
  assign dropped   = HasDrop && $signed(32'(shift)) > DropBeyond + Lift;
  assign aligned   = dropped ? '0 : (kept + SigBits'(increment)) << (FracBits - KeptBits);

  assign term_o = {kind, negative, max_exponent_i, aligned};

endmodule
