// The rounder: normalises a term and rounds it, once, to a grid of floating-point values.
//
// The result is what a decoder would give for the rounded value: one integer bit, FracBits fraction
// bits, and MinExponent for a subnormal. Rounding comes first, with no upper limit on the exponent;
// then the Overflow rule; then Flush. NaN stays NaN. Every term is legal. Combinational.
module mma_round #(
  parameter int                 InExpBits      = 8,
  parameter int                 InSigBits      = 32,
  parameter int                 InFracBits     = 25,
  parameter int                 ExpBits        = 8,
  parameter int                 FracBits       = 23,
  parameter int                 MinExponent    = -126,
  parameter int                 MaxExponent    = 127,
  parameter logic [63:0]        MaxSignificand = 64'hffffff,  // at MaxExponent
  parameter bit                 HasInfinity    = 1'b1,
  parameter bit                 HasNan         = 1'b1,
  parameter bit                 OddBias        = 1'b1,  // gives a value's parity if FracBits = 0
  parameter mma_pkg::rounding_e Mode           = mma_pkg::TowardZero,
  parameter mma_pkg::overflow_e Overflow       = mma_pkg::ToInfinity,
  parameter bit                 Flush          = 1'b0,  // a tiny result becomes a zero
  parameter bit                 SignedZero     = 1'b0,  // otherwise every zero result is +0
  parameter int                 RandomBits     = 0,     // at least 1 in a stochastic mode, else 0
  parameter mma_pkg::tininess_e Tininess       = mma_pkg::OnGrid,  // which results Flush takes
  localparam int SigBits        = FracBits + 1,
  localparam int RandomPortBits = RandomBits > 0 ? RandomBits : 1
) (
  input  logic [4+InExpBits+InSigBits-1:0] term_i,
  input  logic [RandomPortBits-1:0]        random_i,  // uniform; only a stochastic mode reads it
  output logic [4+ExpBits+SigBits-1:0]     term_o
);

  logic                        is_nan, is_infinite, negative, unused_has_exponent;
  logic signed [InExpBits-1:0] exponent;
  logic        [InSigBits-1:0] significand;

  assign {is_nan, is_infinite, negative, unused_has_exponent, exponent, significand} = term_i;

  ///////////////
  // Normalise //
  ///////////////

  localparam int CountBits = InSigBits > 1 ? $clog2(InSigBits) : 1;
  // Holds the difference of two exponents and a bit's position.
  localparam int WorkBits = 2 + mma_pkg::larger(mma_pkg::larger(InExpBits, ExpBits),
                                                mma_pkg::signed_bits(InSigBits));

  // A rounder that flushes before or after rounding cuts every term at full precision.
  localparam bit HasSubnormals = !Flush || Tininess == mma_pkg::OnGrid;

  logic        [InSigBits-1:0] normalised;
  logic        [CountBits-1:0] zeros;
  logic signed [WorkBits-1:0]  leading, deficit, cut_exponent;
  logic                        is_tiny;

  mma_normalise #(
    .Bits(InSigBits)
  ) u_normalise (
    .value_i(significand),
    .value_o(normalised),
    .zeros_o(zeros)
  );

  assign leading = WorkBits'(exponent) + WorkBits'(InSigBits - 1 - InFracBits) - WorkBits'(zeros);
  assign deficit      = WorkBits'(MinExponent) - leading;
  assign is_tiny      = HasSubnormals && !deficit[WorkBits-1];
  assign cut_exponent = is_tiny ? WorkBits'(MinExponent) : leading;

  // Below the kept bits lie those that meet the random number, a guard bit, and at least one more.
  localparam int ShifterBits = mma_pkg::larger(InSigBits, SigBits + RandomBits + 2);
  localparam int GuardIndex  = ShifterBits - SigBits - RandomBits - 1;

  logic [ShifterBits-1:0] shifted;
  logic                   shifted_out;

  mma_shift_right #(
    .Bits        (ShifterBits),
    .DistanceBits(WorkBits)
  ) u_denormalise (
    .value_i   (ShifterBits'(normalised) << (ShifterBits - InSigBits)),
    .distance_i(is_tiny ? deficit : '0),
    .value_o   (shifted),
    .sticky_o  (shifted_out)
  );

  ///////////
  // Round //
  ///////////

  logic [SigBits-1:0] kept;
  logic               guard, sticky, increment;

  assign kept   = shifted[ShifterBits-1-:SigBits];
  assign guard  = shifted[GuardIndex];
  assign sticky = shifted_out || shifted[GuardIndex-1:0] != '0;

  if (RandomBits > 0) begin : g_stochastic
    // The lost part, rounded to RandomBits as the mode says, is added to the random number.
    logic [RandomBits-1:0] lost, unused_sum;
    logic                  carry_in;

    assign lost = shifted[GuardIndex+1+:RandomBits];
    assign carry_in = Mode == mma_pkg::StochasticB ? guard :
                      Mode == mma_pkg::StochasticC ? guard && (sticky || lost[0]) : 1'b0;
    assign {increment, unused_sum} = {1'b0, lost} + {1'b0, random_i} + (RandomBits + 1)'(carry_in);
  end else begin : g_directed
    logic odd, unused_random;

    assign odd           = kept[0] && (FracBits > 0 || cut_exponent[0] != OddBias);
    assign increment     = mma_pkg::rounds_away(Mode, negative, odd, guard, sticky);
    assign unused_random = ^random_i;
  end

  logic        [SigBits:0]    incremented;
  logic        [SigBits-1:0]  rounded;
  logic signed [WorkBits-1:0] rounded_exponent;

  assign incremented      = {1'b0, kept} + (SigBits + 1)'(increment);
  // After a carry out, all the lower bits are 0.
  assign rounded          = incremented[SigBits-1:0] | SigBits'(incremented[SigBits]) << FracBits;
  assign rounded_exponent = cut_exponent + WorkBits'(incremented[SigBits]);

  /////////////////////
  // Range and zeros //
  /////////////////////

  localparam logic [SigBits-1:0] Largest = MaxSignificand[SigBits-1:0];
  localparam bit ByMode      = Overflow == mma_pkg::SatNone || Overflow == mma_pkg::SatNone41;
  localparam bit NanStandsIn = Overflow == mma_pkg::ToInfinity || Overflow == mma_pkg::SatNone41;

  logic vanishes, above_largest, overflows, mode_clamps, leaves_range;

  assign vanishes = !HasSubnormals &&
      (Tininess == mma_pkg::BeforeRounding ? 32'(leading) : 32'(rounded_exponent)) < MinExponent;
  // Only where the top binade is not full, as in E4M3.
  assign above_largest = !(&Largest) && $signed({1'b0, rounded}) > $signed({1'b0, Largest});
  assign overflows = rounded != '0 && !vanishes &&
                     (32'(rounded_exponent) > MaxExponent ||
                      (32'(rounded_exponent) == MaxExponent && above_largest));
  assign mode_clamps = Mode == mma_pkg::TowardZero ||
                       (Mode == mma_pkg::Up && negative) || (Mode == mma_pkg::Down && !negative);
  assign leaves_range = Overflow == mma_pkg::ToInfinity ||
                        (ByMode && (is_infinite || !mode_clamps)) ||
                        (Overflow == mma_pkg::SatPropagate && is_infinite);

  localparam logic [ExpBits+SigBits:0] NoValue = '0;

  always_comb begin
    if (is_nan) begin
      term_o = {mma_pkg::Nan, 1'b0, NoValue};
    end else if (is_infinite || overflows) begin
      if (leaves_range && HasInfinity) begin
        term_o = {mma_pkg::Infinite, negative, NoValue};
      end else if (leaves_range && NanStandsIn && HasNan) begin
        term_o = {mma_pkg::Nan, 1'b0, NoValue};
      end else if (Largest == '0) begin
        term_o = {mma_pkg::Finite, 1'b0, NoValue};
      end else begin
        term_o = {mma_pkg::Finite, negative, 1'b1, ExpBits'(MaxExponent), Largest};
      end
    end else if (rounded == '0 || vanishes || (Flush && !rounded[FracBits])) begin
      term_o = {mma_pkg::Finite, SignedZero && negative, NoValue};
    end else begin
      term_o = {mma_pkg::Finite, negative, 1'b1, rounded_exponent[ExpBits-1:0], rounded};
    end
  end

endmodule
