// An exponent that is present has gained Offset, as a whole number.
module spec_offset_exponent #(
  parameter int InExpBits = 8, ExpBits = 8, Offset = 0
) (
  input  logic [InExpBits:0] exponent_i,
  input  logic [ExpBits:0]   exponent_o,
  output logic               holds_o
);

  wire signed [31:0] given  = $signed(exponent_i[InExpBits-1:0]);
  wire signed [31:0] result = $signed(exponent_o[ExpBits-1:0]);

  assign holds_o = exponent_o[ExpBits] == exponent_i[InExpBits] &&
                   (!exponent_i[InExpBits] || result == given + Offset);

endmodule
