// The running sum: start_i in an instruction's first block, and with resume_i the term that the
// block before carried over. The register between the two blocks is outside the unit.
//
// Lossless: each significand is shifted up to the output's fraction bits, and the output's fields
// must hold those of both inputs. Combinational.
module mma_running_sum #(
  parameter int StartExpBits   = 8,
  parameter int StartSigBits   = 24,
  parameter int StartShift     = 7,
  parameter int CarriedExpBits = 8,
  parameter int CarriedSigBits = 36,
  parameter int CarriedShift   = 0,
  parameter int ExpBits        = 8,
  parameter int SigBits        = 36
) (
  input  logic                                       resume_i,
  input  logic [4+StartExpBits+StartSigBits-1:0]     start_i,
  input  logic [4+CarriedExpBits+CarriedSigBits-1:0] carried_i,
  output logic [4+ExpBits+SigBits-1:0]               term_o
);

  logic        [3:0]                start_flags, carried_flags;
  logic signed [StartExpBits-1:0]   start_exponent;
  logic signed [CarriedExpBits-1:0] carried_exponent;
  logic        [StartSigBits-1:0]   start_significand;
  logic        [CarriedSigBits-1:0] carried_significand;

  assign {start_flags, start_exponent, start_significand}       = start_i;
  assign {carried_flags, carried_exponent, carried_significand} = carried_i;

  assign term_o = resume_i ?
      {carried_flags, ExpBits'(carried_exponent), SigBits'(carried_significand) << CarriedShift} :
      {start_flags, ExpBits'(start_exponent), SigBits'(start_significand) << StartShift};

endmodule
