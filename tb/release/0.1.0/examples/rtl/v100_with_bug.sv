// The V100's fp16 unit as one behavioural module, with a planted bug: the line marked BUG gives a
// term its sign before it is shifted, so a negative term is cut toward minus infinity and not
// toward zero. Most results are right all the same. With the line below it instead, all are.
//
//   mmalab gen --arch v100 --in fp16 --acc fp32 --count 10000 | mmalab eval > v100.vec
//   mmalab replay v100.vec --rtl examples/rtl/v100_with_bug.sv --waves waves
module v100_with_bug (
  input  logic [63:0] a_i,
  input  logic [63:0] b_i,
  input  logic [31:0] c_i,
  output logic [31:0] d_o
);

  localparam int Lanes = 4;

  // A finite term's value is significand * 2^(exponent - 23).
  typedef struct packed {
    logic nan;
    logic infinite;
    logic negative;
    int   exponent;
    int   significand;
  } term_t;

  function automatic term_t from_fp32(input logic [31:0] code);
    from_fp32.nan         = &code[30:23] && code[22:0] != '0;
    from_fp32.infinite    = &code[30:23] && code[22:0] == '0;
    from_fp32.negative    = code[31];
    from_fp32.exponent    = code[30:23] == '0 ? -126 : int'(code[30:23]) - 127;
    from_fp32.significand = int'({code[30:23] != '0, code[22:0]});
  endfunction

  function automatic term_t from_fp16(input logic [15:0] code);
    from_fp16.nan         = &code[14:10] && code[9:0] != '0;
    from_fp16.infinite    = &code[14:10] && code[9:0] == '0;
    from_fp16.negative    = code[15];
    from_fp16.exponent    = code[14:10] == '0 ? -14 : int'(code[14:10]) - 15;
    from_fp16.significand = int'({code[14:10] != '0, code[9:0], 13'b0});
  endfunction

  function automatic term_t product(input term_t x, input term_t y);
    product.significand = (x.significand >> 13) * (y.significand >> 13) << 3;
    product.exponent    = x.exponent + y.exponent;
    product.negative    = x.negative != y.negative;
    product.infinite    = x.infinite || y.infinite;
    product.nan         = x.nan || y.nan || (product.infinite && product.significand == 0);
  endfunction

  function automatic int aligned(input int magnitude, input logic negative, input int shift);
    aligned = (negative ? -magnitude : magnitude) >>> shift;  // BUG
    // aligned = negative ? -(magnitude >> shift) : magnitude >> shift;
  endfunction

  // sum * 2^(exponent - 23), rounded toward zero.
  function automatic logic [31:0] to_fp32(input int sum, input int exponent);
    int magnitude, leading, kept;
    magnitude = sum < 0 ? -sum : sum;
    leading   = exponent - 23 + $clog2(magnitude + 1) - 1;
    if (leading < -126) leading = -126;
    kept = leading > exponent ? magnitude >> (leading - exponent) : magnitude << (exponent - leading);
    if (kept == 0) return '0;
    if (leading > 127) return {sum < 0, 31'h7f800000};
    return {sum < 0, 31'(((leading + 126) << 23) + kept)};
  endfunction

  term_t terms[Lanes+1];

  for (genvar i = 0; i < Lanes; i++) begin : g_lane
    assign terms[i] = product(from_fp16(a_i[16*i+:16]), from_fp16(b_i[16*i+:16]));
  end
  assign terms[Lanes] = from_fp32(c_i);

  logic nan, plus_infinity, minus_infinity;
  int   max_exponent, sum;

  always_comb begin
    {nan, plus_infinity, minus_infinity} = '0;
    max_exponent = -126;
    foreach (terms[i]) begin
      nan            |= terms[i].nan;
      plus_infinity  |= terms[i].infinite && !terms[i].negative;
      minus_infinity |= terms[i].infinite && terms[i].negative;
      if (terms[i].significand != 0 && terms[i].exponent > max_exponent) begin
        max_exponent = terms[i].exponent;
      end
    end

    sum = 0;
    foreach (terms[i]) begin
      sum += aligned(terms[i].significand, terms[i].negative, max_exponent - terms[i].exponent);
    end

    if (nan || (plus_infinity && minus_infinity)) d_o = 32'h7fffffff;
    else if (plus_infinity || minus_infinity) d_o = {minus_infinity, 31'h7f800000};
    else d_o = to_fp32(sum, max_exponent);
  end

endmodule
