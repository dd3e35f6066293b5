find_package(Threads REQUIRED)
mmalab_library(gemm mmalab_fast Threads::Threads)
# A schedule says where a multiply-add is fused.
target_compile_options(mmalab_gemm PRIVATE -ffp-contract=off -fno-fast-math)
