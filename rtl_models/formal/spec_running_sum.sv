// The term is the chosen input, with all of its value.
module spec_running_sum #(
  parameter int StartExpBits = 8, StartSigBits = 24, StartShift = 0,
  parameter int CarriedExpBits = 8, CarriedSigBits = 36, CarriedShift = 0, ExpBits = 8, SigBits = 36
) (
  input  logic                                       resume_i,
  input  logic [4+StartExpBits+StartSigBits-1:0]     start_i,
  input  logic [4+CarriedExpBits+CarriedSigBits-1:0] carried_i,
  input  logic [4+ExpBits+SigBits-1:0]               term_o,
  output logic                                       holds_o
);

  localparam int Room = StartSigBits + StartShift + CarriedSigBits + CarriedShift;

  wire signed [31:0] exponent         = $signed(term_o[SigBits+:ExpBits]);
  wire signed [31:0] start_exponent   = $signed(start_i[StartSigBits+:StartExpBits]);
  wire signed [31:0] carried_exponent = $signed(carried_i[CarriedSigBits+:CarriedExpBits]);
  wire [Room-1:0] start_value   = Room'(start_i[StartSigBits-1:0]) << StartShift;
  wire [Room-1:0] carried_value = Room'(carried_i[CarriedSigBits-1:0]) << CarriedShift;
  wire [3:0] flags = term_o[SigBits+ExpBits+:4];

  assign holds_o = resume_i ?
      flags == carried_i[CarriedSigBits+CarriedExpBits+:4] && exponent == carried_exponent &&
          term_o[SigBits-1:0] == carried_value :
      flags == start_i[StartSigBits+StartExpBits+:4] && exponent == start_exponent &&
          term_o[SigBits-1:0] == start_value;

endmodule
