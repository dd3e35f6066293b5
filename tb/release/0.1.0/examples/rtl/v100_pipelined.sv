// The V100's fp16 unit, from the blocks of rtl_models/, cut into a pipeline of three stages. It
// takes a new vector on every rising edge, and has a latency of 3.
//
//   mmalab gen --arch v100 --in fp16 --acc fp32 --count 10000 | mmalab eval > v100.vec
//   mmalab replay v100.vec --rtl examples/rtl/v100_pipelined.f --latency 3
//
// The widths are those that `mmalab rtl` writes for this unit. The decoders', multipliers' and
// encoder's defaults are for fp16 and fp32.
module v100_pipelined (
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic [63:0] a_i,
  input  logic [63:0] b_i,
  input  logic [31:0] c_i,
  output logic [31:0] d_o
);

  localparam int Lanes = 4;

  // A term has four bits of flags, an exponent and a significand.
  localparam int OperandBits = 4 + 5 + 11;
  localparam int ProductBits = 4 + 6 + 22;
  localparam int Fp32Bits    = 4 + 8 + 24;
  localparam int AlignedBits = 4 + 8 + 25;
  localparam int SumBits     = 4 + 8 + 28;

  //////////////////////////////////
  // Stage 1: decode and multiply //
  //////////////////////////////////

  logic [Lanes*ProductBits-1:0] products_d, products_q;
  logic [Fp32Bits-1:0]          c_d, c_q;

  for (genvar i = 0; i < Lanes; i++) begin : g_multiply
    logic [OperandBits-1:0] a, b;

    mma_decode   u_decode_a (.code_i(a_i[16*i+:16]), .term_o(a));
    mma_decode   u_decode_b (.code_i(b_i[16*i+:16]), .term_o(b));
    mma_multiply u_multiply (.x_i(a), .y_i(b), .term_o(products_d[i*ProductBits+:ProductBits]));
  end

  mma_decode #(.FieldBits(8), .FracBits(23), .Bias(127), .ExpBits(8))
    u_decode_c (.code_i(c_i), .term_o(c_d));

  ////////////////////////////
  // Stage 2: align and add //
  ////////////////////////////

  logic [(Lanes+1)*9-1:0]           exponents;  // each {has_exponent, exponent}
  logic [8:0]                       max_exponent;
  logic [(Lanes+1)*AlignedBits-1:0] aligned;
  logic [SumBits-1:0]               sum_d, sum_q;

  for (genvar i = 0; i < Lanes; i++) begin : g_align
    logic [ProductBits-1:0] product;

    assign product           = products_q[i*ProductBits+:ProductBits];
    assign exponents[9*i+:9] = {product[28], 8'($signed(product[27:22]))};

    mma_align #(.SigBits(25), .FracBits(23), .KeptBits(23)) u_align (
      .term_i        (product),
      .max_exponent_i(max_exponent),
      .term_o        (aligned[i*AlignedBits+:AlignedBits])
    );
  end

  assign exponents[9*Lanes+:9] = c_q[32:24];

  mma_max_exponent #(.Lanes(Lanes + 1), .InExpBits(8), .ExpBits(8))
    u_max_exponent (.exponents_i(exponents), .max_exponent_o(max_exponent));

  mma_align #(
    .InExpBits(8), .InSigBits(24), .InFracBits(23), .SigBits(25), .FracBits(23), .KeptBits(23)
  ) u_align_c (
    .term_i        (c_q),
    .max_exponent_i(max_exponent),
    .term_o        (aligned[Lanes*AlignedBits+:AlignedBits])
  );

  mma_add #(.Terms(Lanes + 1), .InSigBits(25), .SumBits(29), .SigBits(28))
    u_add (.terms_i(aligned), .term_o(sum_d));

  ///////////////////////////////
  // Stage 3: round and encode //
  ///////////////////////////////

  logic [Fp32Bits-1:0] rounded;
  logic [31:0]         d_d, d_q;

  mma_round #(.InSigBits(28), .InFracBits(23))
    u_round (.term_i(sum_q), .random_i(1'b0), .term_o(rounded));
  mma_encode u_encode (.term_i(rounded), .code_o(d_d));

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      products_q <= '0;
      c_q        <= '0;
      sum_q      <= '0;
      d_q        <= '0;
    end else begin
      products_q <= products_d;
      c_q        <= c_d;
      sum_q      <= sum_d;
      d_q        <= d_d;
    end
  end

  assign d_o = d_q;

endmodule
