// The fields of a term, with the exponent as a 32-bit integer, so that no specification's
// arithmetic depends on a width that the RTL chose.
module spec_term #(
  parameter int ExpBits = 1, SigBits = 1
) (
  input  logic        [4+ExpBits+SigBits-1:0] term_i,
  output logic                                nan, infinite, negative, has_exponent,
  output logic signed [31:0]                  exponent,
  output logic        [SigBits-1:0]           significand
);

  assign {nan, infinite, negative, has_exponent} = term_i[ExpBits+SigBits+:4];
  assign exponent    = $signed(term_i[SigBits+:ExpBits]);
  assign significand = term_i[SigBits-1:0];

endmodule
