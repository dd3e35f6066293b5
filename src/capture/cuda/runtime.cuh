// Checked calls of the CUDA runtime.
#pragma once

#include <cuda_runtime.h>

#include "support/error.h"

namespace mmalab::capture {

inline void check(cudaError_t status, const std::string& doing) {
  if (status == cudaSuccess) return;
  throw Error("CUDA failed while ", doing, ": ", cudaGetErrorString(status), " (",
              cudaGetErrorName(status), ")");
}

// Backend memory that grows to the largest upload so far.
class DeviceBuffer {
 public:
  DeviceBuffer() = default;
  // Every result has been fetched and checked by now, so a failure here could change none.
  ~DeviceBuffer() { cudaFree(data_); }
  DeviceBuffer(const DeviceBuffer&) = delete;
  DeviceBuffer& operator=(const DeviceBuffer&) = delete;

  // The device's copy, or null for an empty list.
  template <typename List>
  typename List::value_type* upload(const List& list) {
    const std::size_t bytes = list.size() * sizeof list[0];
    if (bytes == 0) return nullptr;
    if (bytes > capacity_) {
      check(cudaFree(data_), "freeing memory");
      data_ = nullptr;
      capacity_ = 0;
      check(cudaMalloc(&data_, bytes), concat("allocating ", bytes, " bytes"));
      capacity_ = bytes;
    }
    check(cudaMemcpy(data_, list.data(), bytes, cudaMemcpyHostToDevice), "copying to the device");
    return static_cast<typename List::value_type*>(data_);
  }

  template <typename List>
  void download(List& list) const {
    check(cudaMemcpy(list.data(), data_, list.size() * sizeof list[0], cudaMemcpyDeviceToHost),
          "copying from the device");
  }

 private:
  void* data_ = nullptr;
  std::size_t capacity_ = 0;
};

inline void finish_launch(const std::string& kernel) {
  check(cudaGetLastError(), "launching " + kernel);
  check(cudaDeviceSynchronize(), "running " + kernel);
}

}  // namespace mmalab::capture
