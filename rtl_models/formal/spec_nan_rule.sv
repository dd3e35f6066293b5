// A NaN result gets the rule's code if the watched terms, taken one after the other, show its cause.
module spec_nan_rule #(
  parameter int Terms = 4, Bits = 32,
  parameter bit AsSum = 0, PassesC = 0,
  parameter logic [63:0] Code = 0
) (
  input  logic [3*Terms-1:0] watched_i,
  input  logic               is_nan_i,
  input  logic [Bits-1:0]    c_i, code_i, code_o,
  output logic               holds_o
);

  logic shows_cause;

  always_comb begin
    shows_cause = 0;
    for (int i = 0; i < Terms; i++) begin
      if (watched_i[3*i+2]) shows_cause = 1;
      for (int j = 0; j < Terms; j++) begin
        if (AsSum && watched_i[3*i+:2] == 2'b10 && watched_i[3*j+:2] == 2'b11) shows_cause = 1;
      end
    end
    if (!is_nan_i || !shows_cause) holds_o = code_o == code_i;
    else if (PassesC) holds_o = code_o == (c_i | Code);
    else holds_o = code_o == Code;
  end

endmodule
