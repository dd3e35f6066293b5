// A matrix unit for a virtual platform: a loosely timed TLM-2.0 target.
//
// Software fills the windows A, B and C, writes to kStart, and reads D. An element takes the least
// of 1, 2, 4 or 8 bytes that holds its code, little-endian, in the order that TileShape describes;
// bits above the code are ignored. The windows allow DMI and debug access. No call waits: an
// instruction only adds `latency` to the caller's delay.
#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <memory>
#include <tlm>

#include "model/engine/engine.h"
#include "sc/tops/tile_shape.h"

namespace mmalab::sc {

class MmaTarget : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<MmaTarget> socket{"socket"};

  // Registers of 32 bits. Any write to kStart runs one instruction, and a read gives how many ran.
  static constexpr std::uint64_t kStart = 0x0;
  static constexpr std::uint64_t kM = 0x4;  // these three are read-only
  static constexpr std::uint64_t kN = 0x8;
  static constexpr std::uint64_t kK = 0xc;
  // Windows. Each is as long as its matrix, and D is read-only.
  static constexpr std::uint64_t kA = 0x100000;
  static constexpr std::uint64_t kB = 0x200000;
  static constexpr std::uint64_t kC = 0x300000;
  static constexpr std::uint64_t kScaleA = 0x400000;
  static constexpr std::uint64_t kScaleB = 0x500000;
  static constexpr std::uint64_t kD = 0x600000;

  // `engine` must be one of this unit; without it `ref` computes.
  MmaTarget(const sc_core::sc_module_name& module_name, const Unit& unit, const TileShape& shape,
            const sc_core::sc_time& latency, std::unique_ptr<Engine> engine = nullptr);
  const char* kind() const override { return "MmaTarget"; }

 private:
  struct Window {
    std::uint64_t base;
    int code_bits;
    std::vector<unsigned char> bytes;

    Window(std::uint64_t address, int bits, int elements);
    int element_bytes() const;
    std::vector<Code> codes(int first, int count) const;
    void set_code(int index, Code code);
  };

  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned transport_dbg(tlm::tlm_generic_payload& payload);
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi);

  Window* window_holding(std::uint64_t address, std::uint64_t length);
  tlm::tlm_response_status access(tlm::tlm_generic_payload& payload);
  void run_instruction();

  const TileShape shape_;
  const sc_core::sc_time latency_;
  const std::unique_ptr<Engine> engine_;
  Window registers_, a_, b_, c_, scale_a_, scale_b_, d_;
  const int scales_;
  std::uint64_t instructions_ = 0;
};

}  // namespace mmalab::sc
