// An unsigned multiplier: one row of partial products for each bit of y, each added to the rows
// above it. The product is exact if Bits >= XBits + YBits, or one less where a factor has one bit.
// Combinational.
module mma_multiplier_array #(
  parameter int XBits = 11,
  parameter int YBits = 11,
  parameter int Bits  = 22
) (
  input  logic [XBits-1:0] x_i,
  input  logic [YBits-1:0] y_i,
  output logic [Bits-1:0]  product_o
);

  // Synthesis turns a chain of additions into carry-save rows with one carry chain at the end.
  always_comb begin
    product_o = '0;
    for (int row = 0; row < YBits; row++) begin
      product_o = product_o + ((Bits'(x_i) & {Bits{y_i[row]}}) << row);
    end
  end

endmodule
