// The term has the code's value.
module spec_decode #(
  parameter bit Signed = 1, HasInfinity = 1, HasZero = 1, Flush = 0,
  parameter int FieldBits = 5, FracBits = 10, PaddingBits = 0, UnusedBits = 0, Bias = 15, ExpBits = 5,
  parameter logic [1:0] NanCodes = 0
) (
  input  logic [Signed+UnusedBits+FieldBits+FracBits+PaddingBits-1:0] code_i,
  input  logic [4+ExpBits+FracBits:0]                                 term_o,
  output logic                                                        holds_o
);

  localparam logic [64:0] Codes = 65'd1 << (FieldBits + FracBits), Binade = 65'd1 << FracBits;
  localparam logic [64:0] FiniteCodes = NanCodes == mma_pkg::NanIeee ? Codes - Binade :
      Codes - (NanCodes == mma_pkg::NanAllOnes) - HasInfinity;

  logic nan, infinite, negative, has_exponent;
  logic signed [31:0] exponent;
  logic [FracBits:0] significand;
  spec_term #(.ExpBits(ExpBits), .SigBits(FracBits + 1)) u_out (.term_i(term_o), .*);

  wire        [64:0] magnitude = (code_i >> PaddingBits) & (Codes - 1);
  wire               sign      = Signed && (code_i >> PaddingBits) >= Codes;
  wire signed [31:0] field     = magnitude >> FracBits;
  wire               finite    = !nan && !infinite && negative == sign;

  always_comb begin
    if (HasInfinity && magnitude == FiniteCodes) holds_o = infinite && negative == sign;
    else if (magnitude >= FiniteCodes) holds_o = nan;
    else if (field > 0 || !HasZero)
      holds_o = finite && exponent == field - Bias &&
                significand == Binade + (magnitude & (Binade - 1));
    else if (magnitude == 0 && sign && NanCodes == mma_pkg::NanNegativeZero) holds_o = nan;
    else if (magnitude == 0 || Flush) holds_o = finite && !has_exponent;
    else holds_o = finite && exponent == 1 - Bias && significand == magnitude;
  end

endmodule
