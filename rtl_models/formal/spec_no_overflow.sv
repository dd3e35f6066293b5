// The exact sum of finite terms fits SumBits of two's complement, and its magnitude fits SigBits.
module spec_no_overflow #(
  parameter int Terms = 17, ExpBits = 8, InSigBits = 27, SumBits = 33, SigBits = 32,
  parameter bit CancelsNegative = 0, FromZero = 0, BareZero = 0,
  localparam int TermBits = 4 + ExpBits + InSigBits
) (
  input  logic [Terms*TermBits-1:0] terms_i,
  output logic                      holds_o
);

  localparam int ExactBits = SumBits + $clog2(Terms) + 1;
  localparam logic [ExactBits-1:0] Limit = ExactBits'(1) << (SumBits - 1);

  logic [Terms-1:0] finite;

  // Pairs, then pairs of pairs: in that order a solver sees each sum's bound at once.
  for (genvar n = 0; n < 2 * Terms - 1; n++) begin : g_sum
    logic [ExactBits-1:0] plus, minus;
    if (n < Terms) begin : g_term
      wire negative = terms_i[(n+1)*TermBits-3];
      assign finite[n] = terms_i[(n+1)*TermBits-2+:2] == mma_pkg::Finite;
      assign plus  = negative ? 0 : terms_i[n*TermBits+:InSigBits];
      assign minus = negative ? terms_i[n*TermBits+:InSigBits] : 0;
    end else begin : g_pair
      assign plus  = g_sum[2*(n-Terms)].plus + g_sum[2*(n-Terms)+1].plus;
      assign minus = g_sum[2*(n-Terms)].minus + g_sum[2*(n-Terms)+1].minus;
    end
  end

  wire [ExactBits-1:0] plus = g_sum[2*Terms-2].plus, minus = g_sum[2*Terms-2].minus;

  // The most negative sum has a magnitude of SumBits.
  assign holds_o = !(&finite) ||
                   (plus < Limit + minus && minus < Limit + plus + (SigBits == SumBits));

endmodule
