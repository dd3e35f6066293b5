// E is at least the floor and every exponent present, and is one of them.
module spec_max_exponent #(
  parameter int Lanes = 17, InExpBits = 9, ExpBits = 9, Floor = 0,
  parameter bit HasFloor = 0, FixedPoint = 0
) (
  input  logic [Lanes*(1+InExpBits)-1:0] exponents_i,
  input  logic [ExpBits:0]               max_exponent_o,
  output logic [Lanes:0]                 holds_o
);

  wire signed [InExpBits-1:0] result = $signed(max_exponent_o[ExpBits-1:0]);
  logic [Lanes-1:0] present, equal;

  for (genvar i = 0; i < Lanes; i++) begin : g_lane
    logic signed [InExpBits-1:0] exponent;
    assign {present[i], exponent} = exponents_i[i*(1+InExpBits)+:1+InExpBits];
    assign equal[i]   = present[i] && result == exponent;
    assign holds_o[i] = FixedPoint || !present[i] || result >= exponent;
  end

  assign holds_o[Lanes] = max_exponent_o[ExpBits] == (present != 0) &&
      (FixedPoint || present == 0 ? result == 0 :
       HasFloor && result <= Floor ? result == Floor : equal != 0);

endmodule
