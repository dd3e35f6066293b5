// The adder tree of fixed point: as the ordinary one, but its terms are in two's complement.
//
// With OutTwos so is the sum, for a block that takes it as it is. With BareZero a zero sum has no
// exponent, so that it cannot push a small term out of a later window. Combinational.
module mma_add_twos #(
  parameter int Terms           = 8,
  parameter int InSigBits       = 36,
  parameter int SumBits         = 40,
  parameter int SigBits         = 39,  // SumBits - 1, or SumBits for a sum that can wrap
  parameter bit CancelsNegative = 1'b0,
  parameter bit FromZero        = 1'b0,
  parameter bit OutTwos         = 1'b0,
  parameter bit BareZero        = 1'b0,
  localparam int TermBits  = 4 + 1 + InSigBits + 1,
  localparam int ValueBits = SigBits + (OutTwos ? 1 : 0)
) (
  input  logic [Terms*TermBits-1:0] terms_i,
  output logic [4+1+ValueBits-1:0]  term_o
);

  logic [Terms-1:0]         nans, infinities, negatives;
  logic [Terms*SumBits-1:0] addends;

  for (genvar i = 0; i < Terms; i++) begin : g_term
    logic        [1:0]         unused_exponent;
    logic signed [InSigBits:0] addend;
    logic                      unused_top;  // of a sum that is narrower than its terms

    assign unused_top = ^addend;
    assign {nans[i], infinities[i], negatives[i], unused_exponent, addend} =
        terms_i[i*TermBits+:TermBits];
    assign addends[i*SumBits+:SumBits] = SumBits'(addend);
  end

  logic signed [SumBits-1:0] sum;

  mma_adder_tree #(
    .Addends(Terms),
    .Bits   (SumBits)
  ) u_tree (
    .addends_i(addends),
    .sum_o    (sum)
  );

  logic                 plus_infinity, minus_infinity, is_nan, is_finite, sum_negative, negative;
  logic                 has_exponent;
  logic [ValueBits-1:0] value;

  assign plus_infinity  = |(infinities & ~negatives);
  assign minus_infinity = |(infinities & negatives);
  assign is_nan         = |nans || (plus_infinity && minus_infinity);
  assign is_finite      = !is_nan && !plus_infinity && !minus_infinity;

  assign sum_negative = sum != '0 ? sum[SumBits-1] :
                        CancelsNegative ? |negatives : &negatives && !FromZero;
  assign negative     = is_finite ? sum_negative : minus_infinity && !is_nan;
  assign has_exponent = BareZero ? sum != '0 : terms_i[InSigBits+2];
  assign value        = sum[SumBits-1] && !OutTwos ? -(ValueBits'(sum)) : ValueBits'(sum);

  assign term_o = {is_nan, !is_finite && !is_nan, negative,
                   is_finite ? {has_exponent, 1'b0, value} : '0};

endmodule
