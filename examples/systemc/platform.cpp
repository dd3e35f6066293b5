// The smallest virtual platform: a processor's driver, and an H100's m16n8k16 as a loosely timed
// TLM-2.0 target. The driver runs the instruction twice, the second time with D as C.
#include <tlm_utils/simple_initiator_socket.h>

#include <iostream>
#include <mmalab.hpp>

using mmalab::sc::MmaTarget;

class Driver : public sc_core::sc_module {
 public:
  tlm_utils::simple_initiator_socket<Driver> socket{"socket"};

  SC_CTOR(Driver) { SC_THREAD(run); }

 private:
  template <typename Element>
  void transfer(tlm::tlm_command command, std::uint64_t address, std::vector<Element>& data) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(data.data()));
    payload.set_data_length(data.size() * sizeof(Element));
    payload.set_streaming_width(payload.get_data_length());
    sc_core::sc_time delay;
    socket->b_transport(payload, delay);
    if (payload.is_response_error()) SC_REPORT_ERROR(name(), payload.get_response_string().c_str());
    wait(delay);
  }

  void run() {
    std::vector<std::uint16_t> a(16 * 16, 0x3e00);  // 1.5 in fp16
    std::vector<std::uint16_t> b(16 * 8, 0x4000);   // 2
    std::vector<float> d(16 * 8);
    std::vector<std::uint32_t> go{1};
    transfer(tlm::TLM_WRITE_COMMAND, MmaTarget::kA, a);
    transfer(tlm::TLM_WRITE_COMMAND, MmaTarget::kB, b);
    for (int step = 0; step < 2; ++step) {
      transfer(tlm::TLM_WRITE_COMMAND, MmaTarget::kC, d);
      transfer(tlm::TLM_WRITE_COMMAND, MmaTarget::kStart, go);
      transfer(tlm::TLM_READ_COMMAND, MmaTarget::kD, d);
      std::cout << sc_core::sc_time_stamp() << ": D[15][7] = " << d.back() << "\n";
    }
  }
};

int sc_main(int /*argc*/, char* /*argv*/[]) {
  const mmalab::Unit unit = select_unit(mmalab::load_design("h100"), {.a = "fp16"}).unit;
  Driver driver("driver");
  MmaTarget mma("mma", unit, {.m = 16, .n = 8, .k = 16}, sc_core::sc_time(20, sc_core::SC_NS));
  driver.socket(mma.socket);
  sc_core::sc_start();
  return 0;
}
