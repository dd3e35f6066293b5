// A legal term. Each proof assumes this of a block's inputs and shows it of its output, which is
// what lets the proofs of neighbouring blocks be chained.
module spec_legal_term #(
  parameter int ExpBits = 1, SigBits = 1, MinExponent = 0, MaxExponent = 0,
  parameter bit Aligned = 0,  // an infinity or a NaN may carry the common exponent
  parameter bit Rounded = 0   // a value is normal, or subnormal at the least exponent
) (
  input  logic [4+ExpBits+SigBits-1:0] value_i,
  output logic                         holds_o
);

  logic nan, infinite, negative, has_exponent, exponent_is_legal;
  logic signed [ExpBits-1:0] exponent;
  logic        [SigBits-1:0] significand;
  assign {nan, infinite, negative, has_exponent, exponent, significand} = value_i;

  spec_legal_exponent #(.ExpBits(ExpBits), .MinExponent(MinExponent), .MaxExponent(MaxExponent))
      u_exponent (.value_i({has_exponent, exponent}), .holds_o(exponent_is_legal));

  wire is_normalised = significand[SigBits-1] || (significand != 0 && exponent == MinExponent);

  assign holds_o = exponent_is_legal && !(nan && (infinite || negative)) &&
                   (significand == 0 || (has_exponent && !nan && !infinite)) &&
                   (Aligned || !(has_exponent && (nan || infinite))) &&
                   (!Rounded || !has_exponent || is_normalised);

endmodule
