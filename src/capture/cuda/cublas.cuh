// Whole products by cuBLAS. It is loaded on first use, so that nothing else depends on having it.
#pragma once

#include "capture/cuda/runtime.cuh"
#include "capture/device.h"

#if __has_include(<cublas_v2.h>)
#include <cublas_v2.h>
#include <dlfcn.h>

namespace mmalab::capture {

template <typename Function, typename... Arguments>
void call_cublas(const char* name, Arguments... arguments) {
  static const std::string file = concat("libcublas.so.", CUBLAS_VER_MAJOR);
  void* const library = dlopen(file.c_str(), RTLD_NOW);
  void* const function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) {
    throw Error("cannot load cuBLAS (", dlerror(), "); put its folder in LD_LIBRARY_PATH");
  }
  const cublasStatus_t status = reinterpret_cast<Function*>(function)(arguments...);
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw Error(name, " failed with cuBLAS status ", static_cast<int>(status));
  }
}

// The header overloads the name, so its type is spelt out, and the assertion holds it to the
// header.
using GemmEx = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                              const void*, const void*, cudaDataType, int, const void*,
                              cudaDataType, int, const void*, void*, cudaDataType, int,
                              cublasComputeType_t, cublasGemmAlgo_t);
static_assert(sizeof(static_cast<GemmEx*>(&cublasGemmEx)) > 0);

inline cudaDataType cublas_type(const std::string& format) {
  if (format == "fp16") return CUDA_R_16F;
  if (format == "bf16") return CUDA_R_16BF;
  return format == "fp64" ? CUDA_R_64F : CUDA_R_32F;
}

inline std::string multiply_with_cublas(LibraryProduct& product) {
  // One handle serves the process, whose end releases it.
  static const cublasHandle_t handle = [] {
    cublasHandle_t created = nullptr;
    call_cublas<decltype(cublasCreate_v2)>("cublasCreate_v2", &created);
    return created;
  }();
  const std::uint16_t half_one = 0x3c00;
  const float float_one = 1;
  const double double_one = 1;
  const std::uint64_t zero = 0;
  const void* one = &float_one;
  auto compute = product.input == "tf32" ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
  if (product.acc == "fp16") {
    one = &half_one;
    compute = CUBLAS_COMPUTE_16F;
  } else if (product.acc == "fp64") {
    one = &double_one;
    compute = CUBLAS_COMPUTE_64F;
  }

  DeviceBuffer a;
  DeviceBuffer b;
  DeviceBuffer d;
  const cudaDataType input = cublas_type(product.input);
  // cuBLAS is column-major, so it is asked for the transpose: D' = B' * A'.
  call_cublas<GemmEx>("cublasGemmEx", handle, CUBLAS_OP_N, CUBLAS_OP_N, product.n, product.m,
                      product.k, one, b.upload(product.b), input, product.n, a.upload(product.a),
                      input, product.k, &zero, d.upload(product.d), cublas_type(product.acc),
                      product.n, compute, CUBLAS_GEMM_DEFAULT);
  check(cudaDeviceSynchronize(), "running cublasGemmEx");
  d.download(product.d);
  int version = 0;
  call_cublas<decltype(cublasGetVersion_v2)>("cublasGetVersion_v2", handle, &version);
  return concat("cuBLAS ", version / 10000, ".", version / 100 % 100, ".", version % 100);
}

}  // namespace mmalab::capture

#else

namespace mmalab::capture {

inline std::string multiply_with_cublas(LibraryProduct&) {
  throw Error("this program was built without cuBLAS: the toolkit has no cublas_v2.h");
}

}  // namespace mmalab::capture

#endif
