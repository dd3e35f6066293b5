// The term is the sum of the terms, taken one after the other in SumBits of two's complement.
// spec_no_overflow shows that this is the exact sum.
module spec_add #(
  parameter int Terms = 17, ExpBits = 8, InSigBits = 27, SumBits = 33, SigBits = 32,
  parameter bit CancelsNegative = 0, FromZero = 0, BareZero = 0,
  parameter int InTwos = 0,  // 1 if the terms are in two's complement
  localparam int TermBits = 4 + ExpBits + InSigBits + InTwos
) (
  input  logic [Terms*TermBits-1:0]    terms_i,
  input  logic [4+ExpBits+SigBits-1:0] term_o,
  output logic                         holds_o
);

  logic nan, infinite, negative, has_exponent;
  logic signed [31:0] exponent;
  logic [SigBits-1:0] significand;
  spec_term #(.ExpBits(ExpBits), .SigBits(SigBits)) u_out (.term_i(term_o), .*);

  logic [SumBits-1:0] sum, addend;
  logic [2:0] flags;
  logic any_nan, any_plus_inf, any_minus_inf, any_negative, any_positive, minus;

  always_comb begin
    sum = 0;
    {any_nan, any_plus_inf, any_minus_inf, any_negative, minus} = 0;
    any_positive = FromZero;
    for (int i = 0; i < Terms; i++) begin
      flags  = terms_i[(i+1)*TermBits-3+:3];  // NaN, infinite, negative
      if (InTwos) begin
        addend = $signed(terms_i[i*TermBits+:InSigBits+InTwos]);
        sum    = sum + addend;
      end else begin
        addend = terms_i[i*TermBits+:InSigBits];
        minus  = flags[0] && terms_i[(i+1)*TermBits-4];  // a term with no exponent is 0
        sum    = sum + (addend ^ {SumBits{minus}}) + SumBits'(minus);  // -x is ~x + 1
      end
      any_nan       |= flags[2];
      any_plus_inf  |= flags[1:0] == 2'b10;
      any_minus_inf |= flags[1:0] == 2'b11;
      any_negative  |= flags[0];
      any_positive  |= !flags[0];
    end

    if (any_nan || (any_plus_inf && any_minus_inf)) holds_o = nan;
    else if (any_plus_inf || any_minus_inf) holds_o = infinite && negative == any_minus_inf;
    else
      holds_o = !nan && !infinite &&
          term_o[SigBits+:ExpBits+1] ==
              (BareZero && sum == 0 ? 0 : terms_i[InSigBits+InTwos+:ExpBits+1]) &&
          significand == SigBits'($signed(sum) < 0 ? -sum : sum) &&
          negative == (sum != 0 ? $signed(sum) < 0 : CancelsNegative ? any_negative : !any_positive);
  end

endmodule
