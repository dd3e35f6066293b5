// The code has the term's value.
module spec_encode #(
  parameter int InExpBits = 8, InSigBits = 24, FieldBits = 8, FracBits = 23, PaddingBits = 0,
  parameter int Bias = 127,
  parameter bit HasNegativeZero = 1,
  parameter logic [63:0] InfinityCode = 0, NanCode = 0,
  localparam int SignBit = FieldBits + FracBits + PaddingBits
) (
  input  logic [4+InExpBits+InSigBits-1:0] term_i,
  input  logic [SignBit:0]                 code_o,
  output logic                             holds_o
);

  logic nan, infinite, negative, has_exponent;
  logic signed [31:0] exponent;
  logic [InSigBits-1:0] significand;
  spec_term #(.ExpBits(InExpBits), .SigBits(InSigBits)) u_in (.term_i(term_i), .*);

  // Codes count the values from zero: 2^FracBits for each binade below, and the significand.
  wire [63:0] binades_below = exponent - (1 - Bias);
  wire [63:0] rank = (binades_below << FracBits) + (64'(significand) << FracBits + 1 - InSigBits);
  wire [63:0] sign = 64'(negative) << SignBit;

  assign holds_o = code_o == (nan          ? NanCode :
                              infinite     ? sign + InfinityCode :
                              has_exponent ? sign + (rank << PaddingBits) :
                                             HasNegativeZero ? sign : 0);

endmodule
