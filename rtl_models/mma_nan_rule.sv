// One cause of a NaN result, which has a code of its own.
//
// The rule applies if the result is a NaN and so is a watched term, or with AsSum if the watched
// terms hold infinities of both signs. Then the code is Code, with PassesC ORed with c's; otherwise
// code_i passes. In a row of rules, the one nearest to d wins. Combinational.
module mma_nan_rule #(
  parameter int          Terms   = 4,
  parameter int          Bits    = 32,
  parameter bit          AsSum   = 1'b0,
  parameter bit          PassesC = 1'b0,
  parameter logic [63:0] Code    = 64'hffc00000
) (
  input  logic [3*Terms-1:0] watched_i,  // each {kind, negative}
  input  logic               is_nan_i,
  input  logic [Bits-1:0]    c_i,
  input  logic [Bits-1:0]    code_i,
  output logic [Bits-1:0]    code_o
);

  logic [Terms-1:0] nans, infinities, negatives;
  logic             applies;

  for (genvar i = 0; i < Terms; i++) begin : g_term
    assign {nans[i], infinities[i], negatives[i]} = watched_i[3*i+:3];
  end

  assign applies = |nans || (AsSum && |(infinities & negatives) && |(infinities & ~negatives));
  assign code_o  = is_nan_i && applies ? Code[Bits-1:0] | (c_i & {Bits{PassesC}}) : code_i;

endmodule
