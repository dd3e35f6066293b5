// One lane of the multiplier array: the exact product of two terms.
//
// Significands multiply and exponents add, and the product has an exponent if both factors have
// one. A NaN factor, or zero times infinity, gives NaN. A zero keeps the product's sign. Nothing is
// lost unless HasOverflow or HasFlush is set, or the array is truncated. ExpBits must hold every
// exponent that can arise. Combinational.
module mma_multiply #(
  parameter int XExpBits     = 5,
  parameter int XSigBits     = 11,
  parameter int YExpBits     = 5,
  parameter int YSigBits     = 11,
  parameter int ExpBits      = 6,
  parameter int SigBits      = 22,
  parameter int FracBits     = 20,    // of the two factors together
  parameter bit Normalise    = 1'b0,  // the leading one moves to the top, the one integer bit
  parameter bit HasOverflow  = 1'b0,  // |product| >= 2^InfiniteFrom becomes an infinity
  parameter int InfiniteFrom = 0,
  parameter bit HasFlush     = 1'b0,  // |product| < 2^ZeroBelow becomes a zero
  parameter int ZeroBelow    = 0,
  // As in mma_multiplier_array.
  parameter int XIgnored       = 0,
  parameter int YIgnored       = 0,
  parameter int DroppedColumns = 0
) (
  input  logic [4+XExpBits+XSigBits-1:0] x_i,
  input  logic [4+YExpBits+YSigBits-1:0] y_i,
  output logic [4+ExpBits+SigBits-1:0]   term_o
);

  logic                       x_nan, x_infinite, x_negative, x_has_exponent;
  logic                       y_nan, y_infinite, y_negative, y_has_exponent;
  logic signed [XExpBits-1:0] x_exponent;
  logic signed [YExpBits-1:0] y_exponent;
  logic        [XSigBits-1:0] x_significand;
  logic        [YSigBits-1:0] y_significand;

  assign {x_nan, x_infinite, x_negative, x_has_exponent, x_exponent, x_significand} = x_i;
  assign {y_nan, y_infinite, y_negative, y_has_exponent, y_exponent, y_significand} = y_i;

  logic [SigBits-1:0] product;

  mma_multiplier_array #(
    .XBits         (XSigBits),
    .YBits         (YSigBits),
    .Bits          (SigBits),
    .XIgnored      (XIgnored),
    .YIgnored      (YIgnored),
    .DroppedColumns(DroppedColumns)
  ) u_array (
    .x_i      (x_significand),
    .y_i      (y_significand),
    .product_o(product)
  );

  // Holds the sum of two exponents and a bit's position.
  localparam int WorkBits = 2 + mma_pkg::larger(mma_pkg::larger(XExpBits, YExpBits),
                                                mma_pkg::signed_bits(SigBits));

  logic signed [WorkBits-1:0] exponent_sum;
  logic        [ExpBits-1:0]  exponent;
  logic        [SigBits-1:0]  significand;
  logic                       overflows, vanishes, unused_exponent_top;

  assign exponent_sum        = WorkBits'(x_exponent) + WorkBits'(y_exponent);
  assign unused_exponent_top = ^exponent_sum;

  if (Normalise || HasOverflow || HasFlush) begin : g_by_value
    localparam int CountBits = SigBits > 1 ? $clog2(SigBits) : 1;

    logic        [SigBits-1:0]   normalised;
    logic        [CountBits-1:0] zeros;
    logic signed [WorkBits-1:0]  leading;  // floor(log2 |product|)

    mma_normalise #(
      .Bits(SigBits)
    ) u_normalise (
      .value_i(product),
      .value_o(normalised),
      .zeros_o(zeros)
    );

    assign leading     = exponent_sum + WorkBits'(SigBits - 1 - FracBits) - WorkBits'(zeros);
    assign overflows   = HasOverflow && product != '0 && 32'(leading) >= InfiniteFrom;
    // A sum that cancelled keeps its exponent, unless that must follow from the value.
    assign vanishes    = product == '0 ? Normalise : HasFlush && 32'(leading) < ZeroBelow;
    assign exponent    = Normalise ? ExpBits'(leading) : ExpBits'(exponent_sum);
    assign significand = Normalise ? normalised : product;
  end else begin : g_plain
    assign overflows   = 1'b0;
    assign vanishes    = 1'b0;
    assign exponent    = ExpBits'(exponent_sum);
    assign significand = product;
  end

  logic is_nan, is_infinite, has_exponent;

  assign is_nan = x_nan || y_nan ||
                  (x_infinite && !y_infinite && y_significand == '0) ||
                  (y_infinite && !x_infinite && x_significand == '0);
  assign is_infinite  = !is_nan && (x_infinite || y_infinite || overflows);
  assign has_exponent = x_has_exponent && y_has_exponent && !overflows && !vanishes;

  assign term_o = {is_nan, is_infinite, x_negative != y_negative && !is_nan, has_exponent,
                   exponent & {ExpBits{has_exponent}},
                   significand & {SigBits{!overflows && !vanishes}}};

endmodule
