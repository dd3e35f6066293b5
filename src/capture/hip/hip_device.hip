// An AMD GPU as a Backend.
#include <map>

#include "capture/device.h"
#include "capture/hip/kernels.h"
#include "support/error.h"

namespace mmalab::capture {
namespace {

void check(hipError_t status, const std::string& doing) {
  if (status != hipSuccess) throw Error("HIP failed while ", doing, ": ", hipGetErrorName(status));
}

// A list of words on the device, for one launch.
struct DeviceWords {
  explicit DeviceWords(const std::vector<std::uint32_t>& words) : bytes(4 * words.size()) {
    void* address = nullptr;
    check(hipMalloc(&address, bytes), concat("allocating ", bytes, " bytes"));
    data.reset(address);
    check(hipMemcpy(address, words.data(), bytes, hipMemcpyHostToDevice), "copying to the device");
  }

  void download(std::vector<std::uint32_t>& words) const {
    check(hipMemcpy(words.data(), data.get(), bytes, hipMemcpyDeviceToHost),
          "copying from the device");
  }

  std::size_t bytes;
  std::unique_ptr<void, hipError_t (*)(void*)> data{nullptr, hipFree};
};

template <typename... Parameters>
void launch(const std::string& name, void (*kernel)(Parameters...), std::size_t jobs,
            Parameters... arguments) {
  void* addresses[] = {&arguments...};
  check(hipLaunchKernel(reinterpret_cast<const void*>(kernel), dim3(jobs), dim3(kWavefront),
                        addresses, 0, nullptr),
        "launching " + name);
  check(hipDeviceSynchronize(), "running " + name);
}

class HipDevice : public Backend {
 public:
  explicit HipDevice(int index) : index_(index) {
    int count = 0;
    const hipError_t status = hipGetDeviceCount(&count);
    if (status != hipSuccess) throw Error("no HIP device: ", hipGetErrorName(status));
    if (index >= count) throw Error("no HIP device ", index, ": this machine has ", count);
    check(hipSetDevice(index), "selecting the device");
    hipDeviceProp_t properties{};
    check(hipGetDeviceProperties(&properties, index), "reading the device's properties");
    int driver = 0;
    check(hipDriverGetVersion(&driver), "reading the driver's version");

    // Such as "gfx90a:sramecc+:xnack-".
    const std::string target(split(properties.gcnArchName, ':').front());
    const auto chip = target.starts_with("gfx") ? parse_hex(target.substr(3)) : std::nullopt;
    if (!chip) throw Error("the device's target ", quoted_text(target), " is not known");
    info_.name = properties.name;
    info_.driver = concat("HIP ", driver);
    info_.toolkit = concat("HIP ", HIP_VERSION_MAJOR, ".", HIP_VERSION_MINOR, ", clang ",
                           __clang_major__, ".", __clang_minor__);
    info_.chip = static_cast<int>(*chip);
    info_.is_hardware = true;

    std::vector<std::uint32_t> built_for(1);
    const DeviceWords answer(built_for);
    launch(concat("a first kernel (was this program built for ", target, "?)"), report_target, 1,
           static_cast<std::uint32_t*>(answer.data.get()));
    answer.download(built_for);
    info_.built_for = static_cast<int>(built_for[0]);
  }

  const DeviceInfo& info() const override { return info_; }

  void run(const std::string& id, Registers& registers) override {
#define MMALAB_KERNEL_ENTRY(form, ...) {#form, chain<form>},
    static const std::map<std::string, void (*)(const void*, const void*, Float4*, unsigned)>
        kernels{MMALAB_MFMA_FORMS(MMALAB_KERNEL_ENTRY)};
    check(hipSetDevice(index_), "selecting the device");  // it is a setting of each host thread
    const DeviceWords a(registers.a);
    const DeviceWords b(registers.b);
    const DeviceWords acc(registers.acc);
    launch(id, kernels.at(id), registers.jobs, static_cast<const void*>(a.data.get()),
           static_cast<const void*>(b.data.get()), static_cast<Float4*>(acc.data.get()),
           static_cast<unsigned>(registers.steps));
    acc.download(registers.acc);
  }

  std::string multiply(LibraryProduct&) override {
    throw Error("whole products are captured with cuBLAS only");
  }

 private:
  int index_;
  DeviceInfo info_;
};

}  // namespace

std::unique_ptr<Backend> open_device(int index) {
  return std::make_unique<HipDevice>(index);
}

}  // namespace mmalab::capture
