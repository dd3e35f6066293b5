// A barrel shifter: value_o = floor(value_i / 2^distance_i), and sticky_o tells whether a one was
// lost. Stage s shifts by 2^s. Every distance is legal. Combinational.
module mma_shift_right #(
  parameter int Bits         = 27,
  parameter int DistanceBits = 9
) (
  input  logic [Bits-1:0]         value_i,
  input  logic [DistanceBits-1:0] distance_i,
  output logic [Bits-1:0]         value_o,
  output logic                    sticky_o
);

  // The distance's higher bits need no stage: any of them shifts everything out.
  localparam int Stages = $clog2(Bits) < DistanceBits ? $clog2(Bits) : DistanceBits;
  localparam logic [Bits-1:0] AllOnes = ~(Bits'(0));

  always_comb begin
    value_o  = value_i;
    sticky_o = 1'b0;
    for (int s = 0; s < Stages; s++) begin
      sticky_o = sticky_o | (distance_i[s] & |(value_o & ~(AllOnes << 2 ** s)));
      value_o  = distance_i[s] ? value_o >> 2 ** s : value_o;
    end
    if (distance_i >> Stages != '0) begin
      sticky_o = |value_i;
      value_o  = '0;
    end
  end

endmodule
