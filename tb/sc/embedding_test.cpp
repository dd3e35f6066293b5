// The tops, in a design of someone else's.
#include <tlm_utils/simple_initiator_socket.h>

#include <filesystem>
#include <fstream>

#include "model/engine/ref.h"
#include "sc/engine.h"
#include "sc/tops/mma_target.h"
#include "sc/tops/mma_tile.h"
#include "sc/tops/unit_bench.h"
#include "sc/waves/waves.h"
#include "tb/common/test_units.h"
#include "tb/sc/kernel.h"
#include "vectors/stimulus/stimulus.h"

namespace mmalab::sc {
namespace {

template <int Width>
using Vector = sc_core::sc_signal<sc_dt::sc_bv<Width>>;

class Embedding : public KernelTest {
 protected:
  void bind_all_but_b() {
    mma_.a_i(a_);
    mma_.c_i(c_);
    mma_.d_o(d_);
  }

  const Unit unit_ = builtin_unit("v100", "fp16", "fp32");
  Vector<64> a_{"a"}, b_{"b"};
  Vector<32> c_{"c"}, d_{"d"};
  MmaUnit mma_{"mma", unit_};
};

TEST_F(Embedding, AWrongWidthNamesThePort) {
  Vector<48> three_lanes("three_lanes");
  bind_all_but_b();
  mma_.b_i(three_lanes);
  EXPECT_EQ(error_of(settle),
            "mma.b_i: the port has 64 bits (4 lanes of 16), but its signal three_lanes has 48");
}

TEST_F(Embedding, AnUnboundPortIsNamed) {
  bind_all_but_b();
  EXPECT_NE(error_of(settle).find("port not bound: port 'mma.b_i'"), std::string::npos);
}

TEST_F(Embedding, APortThatTheUnitLacksDoesNotExist) {
  EXPECT_EQ(sc_core::sc_find_object("mma.scale_a_i"), nullptr);
  EXPECT_EQ(error_of([&] { mma_.scale_a_i(a_); }), "mma: this unit has no port scale_a_i");
}

TEST_F(Embedding, InputsThatChangeInDifferentDeltasGiveOneChangeOfD) {
  bind_all_but_b();
  mma_.b_i(b_);
  const auto ref = make_ref_engine(unit_);
  int deltas = 0;
  settle();
  for (const Dot& dot : make_stimulus(unit_, {.depth = 4}, 300)) {
    const Code before = d_.read().to_uint();
    const Code after = ref->evaluate_one(dot);
    const auto run_deltas = [&](int count) {
      for (int i = 0; i < count && sc_core::sc_pending_activity_at_current_time(); ++i) {
        sc_core::sc_start(sc_core::SC_ZERO_TIME);
        ASSERT_TRUE(d_.read().to_uint() == before || d_.read().to_uint() == after);
      }
    };
    a_.write(packed_codes(dot.a, 16));
    run_deltas(deltas++ % 16);
    b_.write(packed_codes(dot.b, 16));
    c_.write(dot.c);
    run_deltas(100);
    ASSERT_EQ(d_.read().to_uint(), after);
  }
}

TEST_F(Embedding, OneCallTracesTheWholeInstance) {
  const std::string stem = testing::TempDir() + "mmalab-trace-" + std::to_string(::getpid());
  sc_core::sc_trace_file* file = sc_core::sc_create_vcd_trace_file(stem.c_str());
  sc_trace(file, mma_, "mine");
  sc_trace(file, mma_.d_o, "just_d");
  bind_all_but_b();
  mma_.b_i(b_);
  a_.write(0x3c01);
  b_.write(0x3c04);
  settle();
  settle();
  sc_core::sc_close_vcd_trace_file(file);
  std::ifstream stream(stem + ".vcd");
  const std::string text(std::istreambuf_iterator<char>(stream), {});
  std::filesystem::remove(stem + ".vcd");
  for (const char* part : {"a_i [63:0]", "just_d [31:0]", "module u_array", "row2 [21:0]",
                           "module level3", "guard", "\nb1000000000100 "}) {  // row 2's value
    EXPECT_NE(text.find(part), std::string::npos) << part;
  }
}

TEST_F(Embedding, TheEngineAndTheWavesLeaveTheHostAlone) {
  const Dot dot{{0x3c00}, {0x3c00}};
  EXPECT_EQ(make_sc_engine(unit_)->evaluate_one(dot), 0x3f800000U);
  const std::string stem = testing::TempDir() + "mmalab-waves-" + std::to_string(::getpid());
  std::filesystem::remove(record_waves(stem, unit_, std::array{WaveVector{dot}}));
  std::filesystem::remove(stem + ".vcd");

  testing::internal::CaptureStdout();
  SC_REPORT_INFO("host", "still heard");
  EXPECT_NE(testing::internal::GetCapturedStdout().find("still heard"), std::string::npos);
  EXPECT_EQ(sc_core::sc_get_status(), sc_core::SC_ELABORATION);
}

// A 2 x 3 tile's operands, made of hard dot products, and what `ref` gives for them.
struct TileCase {
  Unit unit;
  TileShape shape;
  BlockInputs inputs;
  std::vector<Code> d;

  explicit TileCase(std::uint64_t seed)
      : unit(seed % 2 == 0 ? random_unit(seed) : random_graph(seed)),
        shape{2, 3, std::min(unit.n_fma, 20) * 2 + 1} {
    const auto append = [&](Port port, const std::vector<Code>& codes) {
      inputs[port].insert(inputs[port].end(), codes.begin(), codes.end());
    };
    const auto dots = make_stimulus(unit, {.seed = seed, .depth = shape.k}, 6);
    const auto ref = make_ref_engine(unit);
    for (int i = 0; i < 6; ++i) {
      const Dot& row = dots[i / 3];
      const Dot& column = dots[i % 3];
      if (i % 3 == 0) append(Port::kA, row.a), append(Port::kScaleA, row.scale_a);
      if (i < 3) append(Port::kB, column.b), append(Port::kScaleB, column.scale_b);
      append(Port::kC, {dots[i].c});
      d.push_back(ref->run({row.a, column.b, dots[i].c, row.scale_a, column.scale_b, d.size()},
                           [&](const BlockSpan&, const Netlist&, const BlockInputs& block, Code) {
                             std::ranges::copy(block.random, std::back_inserter(inputs.random));
                           }));
    }
  }
};

TEST(Tile, EqualsRefOnRandomDesigns) {
  for (std::uint64_t seed = 0; seed < 42; ++seed) {
    const TileCase expected(seed);
    if (expected.unit.n_fma > 16) continue;  // the kernel is slow to delete so many processes
    const Simulation simulation;
    const Simulation::Scope scope(simulation);
    MmaTile tile("tile", expected.unit, expected.shape);
    std::deque<sc_core::sc_signal<sc_dt::sc_bv_base>> signals;
    const auto connect = [&](auto& port, const std::vector<Code>& codes) {
      port(signals.emplace_back(sc_core::sc_gen_unique_name("signal"),
                                packed_codes(codes, port.lanes().bits)));
    };
    for (int i = 0; i < kPorts; ++i) {
      if (auto* port = tile.operand_i(static_cast<Port>(i)))
        connect(*port, expected.inputs.ports[i]);
    }
    if (tile.random_i) connect(*tile.random_i, expected.inputs.random);
    connect(tile.d_o, std::vector<Code>(6));
    sc_core::sc_start(1, sc_core::SC_NS);
    ASSERT_EQ(unpacked_codes(signals.back().read(), expected.unit.acc.bits()), expected.d) << seed;
  }
}

class Platform : public sc_core::sc_module {
 public:
  tlm_utils::simple_initiator_socket<Platform> socket{"socket"};
  MmaTarget target;
  tlm::tlm_generic_payload payload;
  sc_core::sc_time delay;

  Platform(const sc_core::sc_module_name& module_name, const Unit& unit, const TileShape& shape)
      : sc_module(module_name), target("target", unit, shape, {7, sc_core::SC_NS}) {
    socket(target.socket);
  }

  tlm::tlm_response_status transfer(tlm::tlm_command command, std::uint64_t address,
                                    std::string& bytes) {
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(bytes.data()));
    payload.set_data_length(bytes.size());
    payload.set_streaming_width(bytes.size());
    socket->b_transport(payload, delay);
    return payload.get_response_status();
  }
};

std::string memory_image(const std::vector<Code>& codes, const Format& format) {
  const int size = format.bits() <= 8 ? 1 : format.bits() <= 16 ? 2 : format.bits() <= 32 ? 4 : 8;
  std::string bytes;
  for (const Code code : codes) {
    for (int i = 0; i < size; ++i) bytes += static_cast<char>(code >> 8 * i);
  }
  return bytes;
}

TEST(Target, EqualsRefOnRandomDesigns) {
  for (std::uint64_t seed = 0; seed < 42; ++seed) {
    const TileCase expected(seed);
    const Unit& unit = expected.unit;
    const Simulation simulation;
    const Simulation::Scope scope(simulation);
    Platform platform("platform", unit, expected.shape);
    sc_core::sc_start(sc_core::SC_ZERO_TIME);
    const auto write = [&](std::uint64_t address, const std::vector<Code>& codes,
                           const Format& format) {
      std::string bytes = memory_image(codes, format);
      if (bytes.empty()) return;
      ASSERT_EQ(platform.transfer(tlm::TLM_WRITE_COMMAND, address, bytes), tlm::TLM_OK_RESPONSE);
    };
    write(MmaTarget::kA, expected.inputs[Port::kA], unit.a);
    write(MmaTarget::kB, expected.inputs[Port::kB], unit.b);
    write(MmaTarget::kC, expected.inputs[Port::kC], unit.c_format());
    if (unit.scale) {
      write(MmaTarget::kScaleA, expected.inputs[Port::kScaleA], unit.scale->format);
      write(MmaTarget::kScaleB, expected.inputs[Port::kScaleB], unit.scale->format);
    }
    write(MmaTarget::kStart, {1}, format_named("int32"));
    std::string d = memory_image(std::vector<Code>(6), unit.acc);
    platform.transfer(tlm::TLM_READ_COMMAND, MmaTarget::kD, d);
    ASSERT_EQ(d, memory_image(expected.d, unit.acc)) << seed;
    ASSERT_EQ(platform.delay, sc_core::sc_time(7, sc_core::SC_NS));
  }
}

using TargetProtocol = KernelTest;

TEST_F(TargetProtocol, AnswersBadTransactionsDebugAndDmi) {
  Platform platform("platform", builtin_unit("v100", "fp16", "fp32"), {2, 3, 4});
  settle();
  std::string word = "abcd";
  const auto write = [&](std::uint64_t address) {
    return platform.transfer(tlm::TLM_WRITE_COMMAND, address, word);
  };
  EXPECT_EQ(write(MmaTarget::kA + 13), tlm::TLM_ADDRESS_ERROR_RESPONSE);  // A has 16 bytes
  EXPECT_EQ(write(MmaTarget::kScaleA), tlm::TLM_ADDRESS_ERROR_RESPONSE);
  EXPECT_EQ(write(MmaTarget::kD), tlm::TLM_COMMAND_ERROR_RESPONSE);
  EXPECT_EQ(write(MmaTarget::kN), tlm::TLM_COMMAND_ERROR_RESPONSE);
  EXPECT_EQ(write(MmaTarget::kA + 12), tlm::TLM_OK_RESPONSE);

  tlm::tlm_dmi dmi;
  ASSERT_TRUE(platform.socket->get_direct_mem_ptr(platform.payload, dmi));
  EXPECT_EQ(dmi.get_end_address(), MmaTarget::kA + 15);
  EXPECT_EQ(dmi.get_dmi_ptr()[13], 'b');

  platform.payload.set_read();
  platform.payload.set_address(MmaTarget::kN);
  EXPECT_EQ(platform.socket->transport_dbg(platform.payload), 4U);
  EXPECT_EQ(word, std::string("\3\0\0\0", 4));
}

}  // namespace
}  // namespace mmalab::sc
