// A legal {has_exponent, exponent}: within the wire's range, or absent and 0.
module spec_legal_exponent #(
  parameter int ExpBits = 1, MinExponent = 0, MaxExponent = 0
) (
  input  logic [ExpBits:0] value_i,
  output logic             holds_o
);

  wire signed [31:0] exponent = $signed(value_i[ExpBits-1:0]);

  assign holds_o = value_i[ExpBits] ? exponent >= MinExponent && exponent <= MaxExponent
                                    : exponent == 0;

endmodule
