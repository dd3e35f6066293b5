// One lane of an alignment shifter in front of an adder that works in one's complement.
//
// The term is cut as by mma_align. If it is finite and its sign is not the reference, it is inverted
// and not negated, so its magnitude gains 2^(E - KeptBits). That holds for a zero too, provided that
// there is an E. Combinational.
module mma_align_complement #(
  parameter int InExpBits  = 6,
  parameter int InSigBits  = 22,
  parameter int InFracBits = 20,
  parameter int ExpBits    = 8,
  parameter int SigBits    = 27,
  parameter int FracBits   = 24,
  parameter int KeptBits   = 24,
  parameter int Lift       = 0,
  parameter bit HasDrop    = 1'b0,
  parameter int DropBeyond = 0,
  parameter int ShiftBits  = InExpBits > ExpBits ? InExpBits : ExpBits
) (
  input  logic [4+InExpBits+InSigBits-1:0] term_i,
  input  logic [ExpBits:0]                 max_exponent_i,  // {has_exponent, E}
  input  logic                             reference_i,     // 1 for minus
  output logic [4+ExpBits+SigBits-1:0]     term_o
);

  logic [1:0]         kind;
  logic               negative, inverted;
  logic [ExpBits:0]   exponent;  // with has_exponent
  logic [SigBits-1:0] cut;

  mma_align #(
    .InExpBits (InExpBits),
    .InSigBits (InSigBits),
    .InFracBits(InFracBits),
    .ExpBits   (ExpBits),
    .SigBits   (SigBits),
    .FracBits  (FracBits),
    .KeptBits  (KeptBits),
    .Lift      (Lift),
    .HasDrop   (HasDrop),
    .DropBeyond(DropBeyond),
    .ShiftBits (ShiftBits)
  ) u_align (
    .term_i        (term_i),
    .max_exponent_i(max_exponent_i),
    .term_o        ({kind, negative, exponent, cut})
  );

  assign inverted = kind == mma_pkg::Finite && exponent[ExpBits] && negative != reference_i;
  assign term_o   = {kind, negative, exponent, cut + (SigBits'(inverted) << (FracBits - KeptBits))};

endmodule
