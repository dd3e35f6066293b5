// An unsigned multiplier: one row of partial products for each bit of y, each added to the rows
// above it. The product is exact if Bits >= XBits + YBits, or one less where a factor has one bit.
// A truncated array lacks x[i] * y[j] for i < XIgnored, j < YIgnored and i + j < DroppedColumns.
// Combinational.
module mma_multiplier_array #(
  parameter int XBits          = 11,
  parameter int YBits          = 11,
  parameter int Bits           = 22,
  parameter int XIgnored       = 0,
  parameter int YIgnored       = 0,
  parameter int DroppedColumns = 0
) (
  input  logic [XBits-1:0] x_i,
  input  logic [YBits-1:0] y_i,
  output logic [Bits-1:0]  product_o
);

  localparam logic [Bits-1:0] AllOnes = ~(Bits'(0));
  localparam logic [Bits-1:0] XKept = AllOnes << XIgnored, Columns = AllOnes << DroppedColumns;

  // Synthesis turns a chain of additions into carry-save rows with one carry chain at the end.
  always_comb begin
    product_o = '0;
    for (int row = YIgnored; row < YBits; row++) begin
      product_o = product_o + (((Bits'(x_i) & XKept & {Bits{y_i[row]}}) << row) & Columns);
    end
  end

endmodule
