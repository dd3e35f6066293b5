// The term's value, rounded once to the grid, then the overflow rule, then the flush.
module spec_round #(
  parameter int InExpBits = 8, InSigBits = 32, InFracBits = 25, ExpBits = 8, FracBits = 23,
  parameter int MinExponent = -126, MaxExponent = 127, RandomBits = 0,
  parameter logic [63:0] MaxSignificand = 0,
  parameter bit HasInfinity = 1, HasNan = 1, OddBias = 1, Flush = 0, SignedZero = 0,
  parameter logic [3:0] Mode = 0,
  parameter logic [2:0] Overflow = 0,
  parameter logic [1:0] Tininess = 0
) (
  input  logic [4+InExpBits+InSigBits-1:0]        term_i,
  input  logic [(RandomBits>0?RandomBits:1)-1:0]  random_i,
  input  logic [4+ExpBits+FracBits:0]             term_o,
  output logic                                    holds_o
);

  logic in_nan, in_inf, in_neg, nan, infinite, negative, has_exponent;
  logic signed [31:0] in_exp, exponent, top_bit, binade;
  logic [InSigBits-1:0] in_sig;
  logic [FracBits:0] significand;

  spec_term #(.ExpBits(InExpBits), .SigBits(InSigBits)) u_in (
    .term_i(term_i), .nan(in_nan), .infinite(in_inf), .negative(in_neg), .has_exponent(),
    .exponent(in_exp), .significand(in_sig));
  spec_term #(.ExpBits(ExpBits), .SigBits(FracBits + 1)) u_out (.term_i(term_o), .*);

  always_comb begin
    top_bit = 0;
    for (int i = 0; i < InSigBits; i++) if (in_sig[i]) top_bit = i;
    binade = in_exp - InFracBits + top_bit;
    if (binade < MinExponent && !(Flush && Tininess != mma_pkg::OnGrid)) binade = MinExponent;
  end

  // The rounded value is steps * 2^(binade - FracBits).
  logic [InSigBits+FracBits:0] steps;

  spec_quantise #(.Bits(InSigBits), .Headroom(FracBits), .RandomBits(RandomBits), .Mode(Mode)) u_q (
    .magnitude_i(in_sig), .places_i((binade - FracBits) - (in_exp - InFracBits)),
    .negative_i(in_neg), .one_is_even_i(FracBits == 0 && binade[0] == OddBias),
    .random_i((RandomBits + 1)'(random_i)), .rounded_o(steps));

  wire carried = steps == 65'd2 << FracBits;

  // Magnitudes in rising order, as a format's codes are: the index of a value on the grid, which is
  // continued without end in both directions.
  localparam int RankBits = 34 + FracBits;
  wire signed [RankBits-1:0] least = RankBits'(1) << FracBits;  // of the normal values
  wire signed [RankBits-1:0] most  = (RankBits'(MaxExponent - MinExponent) << FracBits) +
                                     RankBits'(MaxSignificand);
  wire signed [31:0]         above = binade - MinExponent;
  wire signed [RankBits-1:0] rank  = (RankBits'(above) <<< FracBits) + RankBits'(steps);

  // On the grid the overflow rule comes first, which tells in a format of subnormals alone.
  wire flushed = Flush && (Tininess == mma_pkg::BeforeRounding ? above < 0 :
                           rank < least && (Tininess == mma_pkg::AfterRounding || rank <= most));

  // The saturation table of P3109, a row for each rule. Each column lists what may stand for a
  // value outside the range, and the first that the format has is taken: {infinity, NaN}, and
  // otherwise the end of the range.
  localparam logic [1:0] End = 2'b00, Inf = 2'b10, InfOrNan = 2'b11;
  logic [1:0] of_infinity, of_inward, of_other, choices;

  always_comb begin
    case (Overflow)
      mma_pkg::ToInfinity:   {of_infinity, of_inward, of_other} = {InfOrNan, InfOrNan, InfOrNan};
      mma_pkg::SatNone:      {of_infinity, of_inward, of_other} = {Inf,      End,      Inf};
      mma_pkg::SatFinite:    {of_infinity, of_inward, of_other} = {End,      End,      End};
      mma_pkg::SatPropagate: {of_infinity, of_inward, of_other} = {Inf,      End,      End};
      default:               {of_infinity, of_inward, of_other} = {InfOrNan, End,      InfOrNan};
    endcase
  end

  // A mode rounds inward if it takes three quarters, with this sign, to 0.
  logic [2:0] three_quarters;

  spec_quantise #(.Bits(2), .Mode(RandomBits > 0 ? mma_pkg::NearestAway : Mode)) u_inward (
    .magnitude_i(2'd3), .places_i(32'sd2), .negative_i(in_neg), .one_is_even_i(1'b0),
    .random_i(1'b0), .rounded_o(three_quarters));

  assign choices = {HasInfinity, HasNan} &
                   (in_inf ? of_infinity : three_quarters == 0 ? of_inward : of_other);

  wire is_zero  = !nan && !infinite && !has_exponent;
  wire is_value = has_exponent && negative == in_neg;

  always_comb begin
    if (in_nan) holds_o = nan;
    else if (!in_inf && (steps == 0 || flushed))
      holds_o = is_zero && negative == (SignedZero && in_neg);
    else if (!in_inf && rank <= most)
      holds_o = is_value && exponent == (carried ? binade + 1 : binade) &&
                significand == steps >> carried;
    else if (choices[1]) holds_o = infinite && negative == in_neg;
    else if (choices[0]) holds_o = nan;
    else if (most == 0) holds_o = is_zero && !negative;
    else holds_o = is_value && exponent == MaxExponent && significand == MaxSignificand;
  end

endmodule
