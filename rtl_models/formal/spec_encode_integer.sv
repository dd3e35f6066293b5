// The code is the term's value, clamped or modulo 2^Bits. An infinity is beyond every limit.
module spec_encode_integer #(
  parameter int InSigBits = 38, Bits = 32,
  parameter bit Saturate = 0, HasSpecials = 0,
  parameter logic [63:0] NanCode = 0
) (
  input  logic [4+InSigBits:0] term_i,
  input  logic [Bits-1:0]      code_o,
  output logic                 holds_o
);

  localparam int Wide = InSigBits + Bits + 1;
  localparam logic signed [Wide-1:0] Limit = Wide'(1) << (Bits - 1);

  wire nan = HasSpecials && term_i[InSigBits+4], infinite = HasSpecials && term_i[InSigBits+3];

  wire signed [Wide-1:0] magnitude = infinite ? Limit : {1'b0, term_i[InSigBits-1:0]};
  wire signed [Wide-1:0] value     = term_i[InSigBits+2] ? -magnitude : magnitude;
  wire signed [Wide-1:0] clamped   = value >= Limit ? Limit - 1 : value < -Limit ? -Limit : value;

  assign holds_o = code_o == (nan                  ? NanCode[Bits-1:0] :
                              Saturate || infinite ? clamped[Bits-1:0] : value[Bits-1:0]);

endmodule
