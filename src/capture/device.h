// What the host needs of a GPU. cuda/ and hip/ each implement it, and a program links one of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace mmalab::capture {

struct DeviceInfo {
  std::string name;
  std::string driver;
  std::string toolkit;
  int chip = 0;                // as in forms.h
  int built_for = 0;           // the chip whose instructions the running kernels were compiled with
  bool is_hardware = false;    // nothing else may give origin=capture
  int toolkit_release = 9999;  // as Chips::toolkit
};

// The registers of one launch. A job is one warp, warpgroup or wavefront, which issues `steps`
// instructions in a chain, each one's D being the next one's C. A 64-bit register is two words,
// the low one first.
struct Registers {
  std::size_t jobs = 0;
  std::size_t steps = 0;
  int threads = 0;
  std::vector<std::uint32_t> a;       // [job][step][thread][word]
  std::vector<std::uint32_t> b;       // the same; for wgmma [job][step][word of shared memory]
  std::vector<std::uint32_t> scales;  // [job][step][thread][of A, of B]; empty without scales
  std::vector<std::uint32_t> acc;     // [job][thread][word]: C before the launch, D after it
};

// wgmma reads B from shared memory, K-major and without swizzle.
inline constexpr int kSharedWords = 64;  // and twice as many for a sparse form
inline constexpr int kLeadingByteOffset = 128;
inline constexpr int kStrideByteOffset = 256;
// B's matrix descriptor, less the start address in its low 14 bits.
inline constexpr std::uint64_t kDescriptor =
    std::uint64_t{kLeadingByteOffset / 16} << 16 | std::uint64_t{kStrideByteOffset / 16} << 32;

// Every thread's metadata for a sparse form: each group of A stores its second half. With one
// pattern for all rows, it does not matter which thread's word serves which.
inline constexpr std::uint32_t kSparseMetadata = 0xeeeeeeee;

// D = A * B by the vendor's library. The matrices are row-major, little-endian codes.
struct LibraryProduct {
  std::string input;  // fp16, bf16, tf32 or fp64
  std::string acc;    // fp16, fp32 or fp64
  int m = 0;
  int n = 0;
  int k = 0;
  std::string a;
  std::string b;
  std::string d;  // the caller sizes it
};

// Each call throws Error if the runtime reports one.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual const DeviceInfo& info() const = 0;
  // `id` is a form's, from forms.h. Threads may call it at the same time.
  virtual void run(const std::string& id, Registers& registers) = 0;
  // Returns the library's name and version.
  virtual std::string multiply(LibraryProduct& product) = 0;
};

std::unique_ptr<Backend> open_device(int index);

}  // namespace mmalab::capture
