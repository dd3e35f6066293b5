// 0.1.0's SystemC classes, used in the ways that then crashed, failed or did nothing.
#include <iostream>

#include "designs/catalog.h"
#include "designs/select.h"
#include "sc/add.h"
#include "sc/align.h"
#include "sc/datapath.h"
#include "sc/decode.h"
#include "sc/encode.h"
#include "sc/multiply.h"
#include "sc/round.h"
#include "sc/waves.h"

using namespace mmalab;

template class sc::AdderTree<Wide>;
template class sc::AlignmentShifter<Wide>;
template class sc::DecoderArray<std::uint64_t>;
template class sc::MultiplierArray<Wide>;
template class sc::ResultEncoder<Wide>;
template class sc::RounderArray<std::uint64_t>;

class Doubler : public sc::Companion {
 public:
  explicit Doubler(const sc::Datapath& datapath) : datapath_(datapath) {}
  void drive(const BlockInputs& /*inputs*/) override {}
  Code d() const override { return datapath_.d_o.read() + (1 << 23); }
  std::vector<sc::Probe> probes() const override {
    std::vector<sc::Probe> all = datapath_.probes();
    all.push_back(sc::real_probe("mine", -1, "doubled", [this] { return d() / 8388608.0; }));
    return all;
  }

 private:
  const sc::Datapath& datapath_;
};

int sc_main(int /*argc*/, char* /*argv*/[]) {
  const Unit unit = select_unit(load_design("v100"), {.a = "fp16", .acc = "fp32"}).unit;
  const sc::WaveVector one{{{0x3c00}, {0x3c00}}};
  sc::write_waves("companion", unit, {&one, 1},
                  [](const sc::Datapath& datapath) { return std::make_unique<Doubler>(datapath); });

  const auto datapath = sc::make_datapath("mma", expand(unit));
  sc_core::sc_signal<sc::CodeBus> a("a", datapath->idle_bus(Port::kA));
  sc_core::sc_signal<sc::CodeBus> b("b");
  sc_core::sc_signal<sc::CodeBus> c("c");
  sc_core::sc_signal<Code> d("d");
  datapath->codes_i(Port::kA)(a);
  datapath->codes_i(Port::kB)(b);
  datapath->codes_i(Port::kC)(c);
  datapath->d_o(d);
  sc_core::sc_trace_file* file = sc_core::sc_create_vcd_trace_file("bus");
  sc_trace(file, a, "a");
  sc_trace(file, b, "b");
  sc_core::sc_start(1, sc_core::SC_NS);

  a.write({{0, 0, 0, 0x4000}});
  b.write({{0, 0, 0, 0x3400}});
  sc_core::sc_start(1, sc_core::SC_NS);
  sc_core::sc_close_vcd_trace_file(file);
  std::cout << "d = " << std::hex << d.read() << std::dec << "\n";
  for (const sc::Probe& probe : datapath->probes()) {
    if (probe.path() != "round.exponent") continue;
    std::cout << "exponent = " << static_cast<int>(low_word(probe.read())) << "\n";
  }

  SC_REPORT_INFO("host", "still heard");
  b.write({{0, 0, 0}});
  try {
    sc_core::sc_start(1, sc_core::SC_NS);
  } catch (const sc_core::sc_report& report) {
    std::cout << report.get_msg() << "\n";
  }
  return 0;
}
