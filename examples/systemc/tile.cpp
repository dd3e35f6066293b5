// A whole instruction as one module: an A100's m16n8k16, which is 128 chains of two blocks.
// Row i of A is all i, and column j of B is all j, so D[i][j] = 16 * i * j.
#include <iostream>
#include <mmalab.hpp>

namespace {

constexpr int kM = 16;
constexpr int kN = 8;
constexpr int kK = 16;

// `lines` rows of A, or columns of B.
sc_dt::sc_bv_base counting_lines(const mmalab::Format& format, int lines) {
  std::vector<mmalab::Code> codes;
  for (int line = 0; line < lines; ++line) {
    codes.insert(codes.end(), kK, read_value(std::to_string(line), format).code);
  }
  return mmalab::sc::packed_codes(codes, format.bits());
}

}  // namespace

int sc_main(int /*argc*/, char* /*argv*/[]) {
  const mmalab::Unit unit = select_unit(mmalab::load_design("a100"), {.a = "fp16"}).unit;
  sc_core::sc_signal<sc_dt::sc_bv<kM * kK * 16>> a("a");
  sc_core::sc_signal<sc_dt::sc_bv<kN * kK * 16>> b("b");
  sc_core::sc_signal<sc_dt::sc_bv<kM * kN * 32>> c("c");
  sc_core::sc_signal<sc_dt::sc_bv<kM * kN * 32>> d("d");

  mmalab::sc::MmaTile tile("tile", unit, {.m = kM, .n = kN, .k = kK});
  tile.a_i(a);
  tile.b_i(b);
  tile.c_i(c);
  tile.d_o(d);

  a.write(counting_lines(unit.a, kM));
  b.write(counting_lines(unit.b, kN));
  sc_core::sc_start(1, sc_core::SC_NS);

  const std::vector<mmalab::Code> results = mmalab::sc::unpacked_codes(d.read(), 32);
  for (int row = 0; row < kM; ++row) {
    std::cout << "row " << row << ":";
    for (int column = 0; column < kN; ++column) {
      std::cout << " " << decimal_text(unit.acc, results[row * kN + column]);
    }
    std::cout << "\n";
  }
  return 0;
}
