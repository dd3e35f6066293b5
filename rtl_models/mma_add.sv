// The adder tree: the sum of aligned terms, which keeps their exponent even if it cancels.
//
// The sum is formed in two's complement, SumBits wide. It is exact if SumBits is at least
// 1 + InSigBits + ceil(log2(Terms)), and otherwise wraps. A NaN, or infinities of both signs, give
// NaN; otherwise an infinite term gives that infinity. A zero sum is negative if every term is, or
// with CancelsNegative if any is, as in IEEE 754; FromZero counts a +0 among them. All terms must
// have the same exponent fields. Combinational.
module mma_add #(
  parameter int Terms           = 17,
  parameter int ExpBits         = 8,
  parameter int InSigBits       = 27,
  parameter int SumBits         = 33,
  parameter int SigBits         = 32,  // SumBits - 1, or SumBits for a sum that can wrap
  parameter bit CancelsNegative = 1'b0,
  parameter bit FromZero        = 1'b0,
  localparam int TermBits = 4 + ExpBits + InSigBits
) (
  input  logic [Terms*TermBits-1:0]    terms_i,
  output logic [4+ExpBits+SigBits-1:0] term_o
);

  // A negative term is inverted, and the one that completes its negation goes into the tree.
  logic [Terms-1:0]         nans, infinities, negatives;
  logic [Terms*SumBits-1:0] addends, carries;

  for (genvar i = 0; i < Terms; i++) begin : g_term
    logic                 has_exponent, inverts;
    logic [ExpBits-1:0]   unused_exponent;
    logic [InSigBits-1:0] significand;
    logic                 unused_top;  // of a sum that is narrower than its terms

    assign unused_top = ^significand;
    assign {nans[i], infinities[i], negatives[i], has_exponent, unused_exponent, significand} =
        terms_i[i*TermBits+:TermBits];
    // Without an exponent all terms are 0. A solver sees that only if they stay so.
    assign inverts = negatives[i] && has_exponent;
    assign addends[i*SumBits+:SumBits] = SumBits'(significand) ^ {SumBits{inverts}};
    assign carries[i*SumBits+:SumBits] = SumBits'(inverts);
  end

  logic [SumBits-1:0] sum;

  mma_adder_tree #(
    .Addends(2 * Terms),
    .Bits   (SumBits)
  ) u_tree (
    .addends_i({carries, addends}),
    .sum_o    (sum)
  );

  logic               plus_infinity, minus_infinity, is_nan, is_finite, sum_negative, negative;
  logic [ExpBits:0]   exponent;  // with has_exponent
  logic [SigBits-1:0] magnitude;

  assign plus_infinity  = |(infinities & ~negatives);
  assign minus_infinity = |(infinities & negatives);
  assign is_nan         = |nans || (plus_infinity && minus_infinity);
  assign is_finite      = !is_nan && !plus_infinity && !minus_infinity;

  assign sum_negative = sum != '0 ? sum[SumBits-1] :
                        CancelsNegative ? |negatives : &negatives && !FromZero;
  assign negative     = is_finite ? sum_negative : minus_infinity && !is_nan;
  assign exponent     = terms_i[InSigBits+:ExpBits+1];
  assign magnitude    = sum[SumBits-1] ? -sum[SigBits-1:0] : sum[SigBits-1:0];

  assign term_o = {is_nan, !is_finite && !is_nan, negative, is_finite ? {exponent, magnitude} : '0};

endmodule
