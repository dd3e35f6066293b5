// The term's value, rounded once to the grid, then the overflow rule, then the flush.
module spec_round #(
  parameter int InExpBits = 8, InSigBits = 32, InFracBits = 25, ExpBits = 8, FracBits = 23,
  parameter int MinExponent = -126, MaxExponent = 127, RandomBits = 0,
  parameter logic [63:0] MaxSignificand = 0,
  parameter bit HasInfinity = 1, HasNan = 1, OddBias = 1, Flush = 0, SignedZero = 0,
  parameter logic [3:0] Mode = 0,
  parameter logic [1:0] Overflow = 0, Tininess = 0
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

  wire carried   = steps == 65'd2 << FracBits;
  // Below 2^MinExponent: only the binade just under it has a value that can round up to it.
  wire rescued   = Tininess == mma_pkg::AfterRounding && binade == MinExponent - 1 && carried;
  wire tiny      = !in_inf && binade < MinExponent && !rescued;
  wire too_large = steps != 0 &&
                   (binade > MaxExponent || (binade == MaxExponent && steps > MaxSignificand) ||
                    (rescued && MinExponent == MaxExponent && steps >> 1 > MaxSignificand));
  wire toward_zero = Mode == mma_pkg::TowardZero || Mode == (in_neg ? mma_pkg::Up : mma_pkg::Down);
  wire unbounded = Overflow == mma_pkg::ToInfinity ? 1'b1 :
                   Overflow == mma_pkg::SatFinite  ? 1'b0 :
                   in_inf || (Overflow == mma_pkg::SatNone && !toward_zero);
  wire is_zero  = !nan && !infinite && !has_exponent;
  wire is_value = has_exponent && negative == in_neg;

  always_comb begin
    if (in_nan) holds_o = nan;
    else if (tiny) holds_o = is_zero && negative == (SignedZero && in_neg);
    else if (in_inf || too_large) begin
      if (unbounded && HasInfinity) holds_o = infinite && negative == in_neg;
      else if (Overflow == mma_pkg::ToInfinity && HasNan) holds_o = nan;
      else if (MaxSignificand == 0) holds_o = is_zero && !negative;
      else holds_o = is_value && exponent == MaxExponent && significand == MaxSignificand;
    end else if (steps == 0 || (Flush && steps >> FracBits == 0))
      holds_o = is_zero && negative == (SignedZero && in_neg);
    else if (carried) holds_o = is_value && exponent == binade + 1 && significand == steps >> 1;
    else holds_o = is_value && exponent == binade && significand == steps;
  end

endmodule
