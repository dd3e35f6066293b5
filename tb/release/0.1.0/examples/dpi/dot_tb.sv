// Calls the model through DPI-C: one input on three GPUs, and a fault reported as text.
//
//   $ verilator --binary dot_tb.sv -LDFLAGS -lmmalab && obj_dir/Vdot_tb
module dot_tb;
  localparam int K = 4;
  typedef longint unsigned code_t;

  import "DPI-C" function chandle mmalab_open(
    string arch, string instr, string inputs, string acc, string settings);
  import "DPI-C" function int mmalab_dot(
    chandle model, int k, input code_t a[K], input code_t b[K], code_t c, output code_t d);
  import "DPI-C" function void mmalab_close(chandle model);
  import "DPI-C" function string mmalab_error();

  // 2^23 - 8192 * 1024 - 0.5 - 0.25 - 0.125, which is exactly -0.875.
  code_t a[K] = '{64'hf000, 64'hb800, 64'hb400, 64'hb000};
  code_t b[K] = '{64'h6400, 64'h3c00, 64'h3c00, 64'h3c00};
  code_t c = 64'h4b000000;

  function automatic void show(string arch, string settings);
    chandle model = mmalab_open(arch, "", "fp16", "fp32", settings);
    code_t d;
    if (model == null) $display("%s: %s", arch, mmalab_error());
    else if (mmalab_dot(model, K, a, b, c, d) != 0) $fatal(1, "%s", mmalab_error());
    else $display("%s: %0h", arch, d);
    mmalab_close(model);
  endfunction

  initial begin
    show("a100", "");
    show("h100", "");
    show("b200", "extra_bits=3");
    show("v100", "n_fma=0");
    $finish;
  end
endmodule
