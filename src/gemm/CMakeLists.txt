find_package(Threads REQUIRED)
mmalab_library(gemm mmalab_fast Threads::Threads)
