// Calls the library: one dot product on every built-in GPU.
#include <iostream>
#include <mmalab.hpp>

int main() try {
  // 2^23 - 8192 * 1024 - 0.5 - 0.25 - 0.125, which is exactly -0.875.
  const mmalab::Dot dot{.a = {0xf000, 0xb800, 0xb400, 0xb000},
                        .b = {0x6400, 0x3c00, 0x3c00, 0x3c00},
                        .c = 0x4b000000};
  for (const mmalab::Design& gpu : mmalab::builtin_gpus()) {
    const mmalab::Unit unit = select_unit(gpu, {.a = "fp16", .b = "fp16", .acc = "fp32"}).unit;
    const mmalab::Code d = make_fast_engine(unit)->evaluate_one(dot);
    std::cout << gpu.name << ": " << decimal_text(unit.acc, d) << "\n";
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 2;
}
