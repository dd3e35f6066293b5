// Counted in the reference's direction and in units of the last place kept, a term that is cut to m
// is m if it has the reference sign, and otherwise ~m, which is -m - 1.
module spec_align_complement #(
  parameter int InExpBits = 6, InSigBits = 22, InFracBits = 20, ExpBits = 8, SigBits = 27,
  parameter int FracBits = 24, KeptBits = 24, Lift = 0, DropBeyond = 0, ShiftBits = 0,
  parameter bit HasDrop = 0
) (
  input  logic [4+InExpBits+InSigBits-1:0] term_i,
  input  logic [ExpBits:0]                 max_exponent_i,
  input  logic                             reference_i,
  input  logic [4+ExpBits+SigBits-1:0]     term_o,
  output logic                             holds_o
);

  localparam int Spare = FracBits - KeptBits;

  wire [2:0] flags    = term_i[InExpBits+InSigBits+1+:3];  // NaN, infinite, negative
  wire       opposite = flags[2:1] == 0 && max_exponent_i[ExpBits] && flags[0] != reference_i;

  wire [SigBits:0] places = term_o[SigBits-1:0] >> Spare;
  wire [SigBits:0] m      = opposite ? ~(-places) : places;

  logic is_cut;
  spec_align #(
    .InExpBits(InExpBits), .InSigBits(InSigBits), .InFracBits(InFracBits), .ExpBits(ExpBits),
    .SigBits(SigBits), .FracBits(FracBits), .KeptBits(KeptBits), .Lift(Lift),
    .DropBeyond(DropBeyond), .Mode(mma_pkg::TowardZero), .HasDrop(HasDrop)
  ) u_cut (
    .term_i(term_i), .max_exponent_i(max_exponent_i),
    .term_o({term_o[SigBits+:4+ExpBits], SigBits'(m << Spare)}), .holds_o(is_cut));

  assign holds_o = is_cut && !m[SigBits] && term_o[SigBits-1:0] == places << Spare;

endmodule
