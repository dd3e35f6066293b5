// The term is the product of x and y. The significands' product is taken from the array, which is
// checked by itself, so this proof covers everything around it.
module spec_multiply #(
  parameter int XExpBits = 5, XSigBits = 11, YExpBits = 5, YSigBits = 11, ExpBits = 6, SigBits = 22,
  parameter int FracBits = 20, InfiniteFrom = 0, ZeroBelow = 0,
  parameter int XIgnored = 0, YIgnored = 0, DroppedColumns = 0,
  parameter bit Normalise = 0, HasOverflow = 0, HasFlush = 0
) (
  input  logic [4+XExpBits+XSigBits-1:0] x_i,
  input  logic [4+YExpBits+YSigBits-1:0] y_i,
  input  logic [4+ExpBits+SigBits-1:0]   term_o,
  output logic                           holds_o
);

  logic x_nan, x_inf, x_neg, x_has, y_nan, y_inf, y_neg, y_has;
  logic nan, infinite, negative, has_exponent;
  logic signed [31:0] x_exp, y_exp, exponent, top_bit, leading;
  logic [XSigBits-1:0] x_sig;
  logic [YSigBits-1:0] y_sig;
  logic [SigBits-1:0] significand, product;

  spec_term #(.ExpBits(XExpBits), .SigBits(XSigBits)) u_x (
    .term_i(x_i), .nan(x_nan), .infinite(x_inf), .negative(x_neg), .has_exponent(x_has),
    .exponent(x_exp), .significand(x_sig));
  spec_term #(.ExpBits(YExpBits), .SigBits(YSigBits)) u_y (
    .term_i(y_i), .nan(y_nan), .infinite(y_inf), .negative(y_neg), .has_exponent(y_has),
    .exponent(y_exp), .significand(y_sig));
  spec_term #(.ExpBits(ExpBits), .SigBits(SigBits)) u_out (.term_i(term_o), .*);
  mma_multiplier_array #(
    .XBits(XSigBits), .YBits(YSigBits), .Bits(SigBits), .XIgnored(XIgnored), .YIgnored(YIgnored),
    .DroppedColumns(DroppedColumns)
  ) u_array (.x_i(x_sig), .y_i(y_sig), .product_o(product));

  wire x_zero      = !x_inf && x_sig == 0;
  wire y_zero      = !y_inf && y_sig == 0;
  wire right_sign  = !nan && negative == (x_neg ^ y_neg);
  wire is_infinity = right_sign && infinite;
  wire is_zero     = right_sign && !infinite && !has_exponent;
  wire is_value    = right_sign && has_exponent;

  always_comb begin
    top_bit = 0;
    for (int i = 0; i < SigBits; i++) if (product[i]) top_bit = i;
    leading = x_exp + y_exp + top_bit - FracBits;

    if (x_nan || y_nan || (x_inf && y_zero) || (y_inf && x_zero)) holds_o = nan;
    else if (x_inf || y_inf) holds_o = is_infinity;
    else if (!x_has || !y_has || (Normalise && product == 0)) holds_o = is_zero;
    else if (HasOverflow && product != 0 && leading >= InfiniteFrom) holds_o = is_infinity;
    else if (HasFlush && product != 0 && leading < ZeroBelow) holds_o = is_zero;
    else if (Normalise)
      holds_o = is_value && exponent == leading && significand == product << SigBits - 1 - top_bit;
    else holds_o = is_value && exponent == x_exp + y_exp && significand == product;
  end

endmodule
