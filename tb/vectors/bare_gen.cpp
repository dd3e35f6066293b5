// bare_gen SEED COUNT KNOB=VALUE...: gen's codes in hex, with no library but the standard one.
#include <iostream>

#include "model/netlist/knobs.h"
#include "vectors/stimulus/stimulus.h"

int main(int argc, char** argv) try {
  using namespace mmalab;
  std::vector<Setting> settings;
  for (int i = 3; i < argc; ++i) settings.push_back(parse_setting(argv[i]));
  const Unit unit = with_settings(default_unit(Wiring::kFused), settings);
  for (const Dot& dot : make_stimulus(unit, std::stoull(argv[1]), std::stoull(argv[2]))) {
    for (const auto& codes : {dot.a, dot.b, {dot.c}, dot.scale_a, dot.scale_b}) {
      for (const Code code : codes) std::cout << std::hex << code << ' ';
    }
    std::cout << '\n';
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
