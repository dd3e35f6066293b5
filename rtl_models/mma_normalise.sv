// A leading-zero counter and the left shifter that it steers: value_o = value_i * 2^zeros_o, with
// its top bit set. Each stage finds one bit of the count, from the highest. For value_i = 0,
// value_o is 0 and the count means nothing. Lossless. Combinational.
module mma_normalise #(
  parameter int Bits = 32,
  localparam int CountBits = Bits > 1 ? $clog2(Bits) : 1
) (
  input  logic [Bits-1:0]      value_i,
  output logic [Bits-1:0]      value_o,
  output logic [CountBits-1:0] zeros_o
);

  always_comb begin
    value_o = value_i;
    for (int s = CountBits - 1; s >= 0; s--) begin
      zeros_o[s] = value_o >> (Bits - 2 ** s) == '0;
      value_o    = zeros_o[s] ? value_o << 2 ** s : value_o;
    end
  end

endmodule
