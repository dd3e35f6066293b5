// The term, rounded to a multiple of 2^(E - KeptBits), under the exponent E. The result is formed
// with room to spare, so this also shows that the output is wide enough. It assumes what the maximum's
// specification shows: that the term's exponent is at most E + Lift.
module spec_align #(
  parameter int InExpBits = 6, InSigBits = 22, InFracBits = 20, ExpBits = 8, SigBits = 27,
  parameter int FracBits = 25, KeptBits = 25, Lift = 0, DropBeyond = 0, ShiftBits = 0,
  parameter logic [3:0] Mode = 0,
  parameter bit HasDrop = 0
) (
  input  logic [4+InExpBits+InSigBits-1:0] term_i,
  input  logic [ExpBits:0]                 max_exponent_i,
  input  logic [4+ExpBits+SigBits-1:0]     term_o,
  output logic                             holds_o
);

  localparam int Headroom = Lift + KeptBits > InFracBits ? Lift + KeptBits - InFracBits : 0;

  logic nan, infinite, negative, has_exponent;
  logic signed [31:0] exponent;
  logic [InSigBits-1:0] significand;
  spec_term #(.ExpBits(InExpBits), .SigBits(InSigBits)) u_in (.term_i(term_i), .*);

  wire signed [31:0] common = $signed(max_exponent_i[ExpBits-1:0]);
  logic [InSigBits+Headroom:0] rounded;

  spec_quantise #(.Bits(InSigBits), .Headroom(Headroom), .Mode(Mode)) u_quantise (
    .magnitude_i(significand), .places_i((common - KeptBits) - (exponent - InFracBits)),
    .negative_i(negative), .one_is_even_i(1'b0), .random_i(1'b0), .rounded_o(rounded));

  wire [InSigBits+Headroom+FracBits:0] expected =
      HasDrop && common - exponent > DropBeyond ? 0 : rounded << FracBits - KeptBits;

  assign holds_o = term_o[SigBits-1:0] == expected &&
                   term_o >> SigBits == {nan, infinite, negative, max_exponent_i};

endmodule
