// A two's complement term as the ordinary term that it stands for. It holds if there is one: the
// value has the term's sign or is 0, and its magnitude fits.
module spec_twos_term #(
  parameter int ExpBits = 1, SigBits = 1
) (
  input  logic [4+ExpBits+SigBits:0]   value_i,
  output logic [4+ExpBits+SigBits-1:0] term_o,
  output logic                         holds_o
);

  wire             negative  = value_i[ExpBits+SigBits+2];
  wire [SigBits:0] magnitude = negative ? -value_i[SigBits:0] : value_i[SigBits:0];

  assign term_o  = {value_i[SigBits+1+:4+ExpBits], magnitude[SigBits-1:0]};
  assign holds_o = !magnitude[SigBits];

endmodule
