// Worked examples of the vendors' layouts. The stand-in covers every element of every form.
#include <gtest/gtest.h>

#include "capture/batch.h"
#include "capture/dots.h"

namespace mmalab::capture {
namespace {

Instruction on_chip(int chip, const std::string& name) {
  return instruction_named({.chip = chip, .built_for = chip}, name);
}

// Keeps what it is sent, and leaves C as D.
class Recorder : public Backend {
 public:
  const DeviceInfo& info() const override { return info_; }
  void run(const std::string&, Registers& registers) override { launches.push_back(registers); }
  std::string multiply(LibraryProduct&) override { return ""; }

  std::vector<Registers> launches;

 private:
  DeviceInfo info_;
};

TEST(Layout, LaneSixOfM16n8k16) {
  const Instruction mma = on_chip(80, "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32");
  EXPECT_EQ(a_slot(mma, 1, 12), (Slot{6, 2 * 32}));
  EXPECT_EQ(a_slot(mma, 1, 13), (Slot{6, 2 * 32 + 16}));
  EXPECT_EQ(a_slot(mma, 9, 4), (Slot{6, 1 * 32}));
  EXPECT_EQ(b_slot(mma, 12, 1), (Slot{6, 1 * 32}));
  EXPECT_EQ(b_slot(mma, 13, 1), (Slot{6, 1 * 32 + 16}));
  EXPECT_EQ(acc_slot(mma, 9, 5), (Slot{6, 3 * 32}));
  EXPECT_EQ(acc_slot(on_chip(80, "mma_m16n8k16_f16_f16_f16"), 9, 5), (Slot{6, 1 * 32 + 16}));
}

TEST(Layout, WgmmaAddsSixteenRowsForEachWarpAndSharesB) {
  const Instruction wgmma = on_chip(90, "wgmma_f32_f16_f16");
  EXPECT_EQ(a_slot(wgmma, 48 + 1, 12), (Slot{96 + 6, 2 * 32}));
  EXPECT_EQ(acc_slot(wgmma, 16 + 9, 5), (Slot{32 + 6, 3 * 32}));
  EXPECT_EQ(b_slot(wgmma, 10, 3), (Slot{0, 8 * 180}));
  EXPECT_EQ(kDescriptor, 0x0000001000080000U);
}

TEST(Layout, Fp4SitsInsideAByteUnlessItIsPacked) {
  const Instruction in_bytes = on_chip(120, "f8f6f4_f32_e2m1_e3m2");
  EXPECT_EQ(a_slot(in_bytes, 0, 1), (Slot{0, 8 + 2}));
  EXPECT_EQ(b_slot(in_bytes, 1, 0), (Slot{0, 8}));
  EXPECT_EQ(a_slot(on_chip(120, "mxf4_2X"), 8, 32 + 9), (Slot{1, 3 * 32 + 4}));
  EXPECT_EQ(a_scale_slot(8 + 2, 3), (Slot{4 * 2 + 1, 24}));
  EXPECT_EQ(b_scale_slot(2, 1), (Slot{4 * 2, 32 + 8}));
}

TEST(Layout, Mfma) {
  const Instruction mfma = on_chip(0x942, "f32_16x16x32_fp8_bf8");
  EXPECT_EQ(mfma.formats.a.name, "e4m3fnuz");
  EXPECT_EQ(mfma.formats.b.name, "e5m2fnuz");
  EXPECT_EQ(a_slot(mfma, 3, 21), (Slot{32 + 3, 5 * 8}));
  EXPECT_EQ(b_slot(mfma, 21, 3), (Slot{32 + 3, 5 * 8}));
  EXPECT_EQ(acc_slot(mfma, 14, 2), (Slot{48 + 2, 2 * 32}));
}

TEST(Packing, AnFp64ChainHasTheLowWordFirst) {
  const Instruction dmma = on_chip(80, "mma_f64_rn");
  Batch batch(dmma, 2, 2);
  const std::vector<Code> row{0, 0, 0, 0, 0, 0, 0x1111111122222222};
  batch.set_row(1, 5, row, {});
  Recorder device;
  batch.run(device);
  // Job 1, step 1, lane 4 * 5 + 2.
  constexpr std::size_t kWord = ((1 * 2 + 1) * 32 + 22) * 2;
  std::vector<std::uint32_t> expected(2 * 2 * 32 * 2);
  expected[kWord] = 0x22222222;
  expected[kWord + 1] = 0x11111111;
  EXPECT_EQ(device.launches.at(0).a, expected);
}

TEST(Packing, ManyRowsShareALaunchAndComeBackInOrder) {
  const Instruction mma = on_chip(80, "mma_m16n8k4_f32_tf32_tf32");
  std::vector<Dot> dots;
  std::vector<Code> c;
  for (Code i = 0; i < 40000; ++i) {
    const std::vector<Code> zeros(i % 1000 == 0 ? 8 : 4);
    dots.push_back({zeros, zeros, i});
    c.push_back(i);
  }
  Recorder device;
  EXPECT_EQ(run_dots(device, mma, dots), c);
  ASSERT_EQ(device.launches.size(), 3U);
  EXPECT_EQ(device.launches[0].jobs, 4096U);
  EXPECT_EQ(device.launches[1].steps, 1U);
  EXPECT_EQ(device.launches[2].steps, 2U);
}

}  // namespace
}  // namespace mmalab::capture
