mmalab_gtest(fast)
target_sources(fast_test PRIVATE edge_matrices.cpp)

pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)
add_executable(gemm_benchmark gemm_benchmark.cpp bench_data.cpp)
set_target_properties(gemm_benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${mmalab_BINARY_DIR}/tb")
target_link_libraries(gemm_benchmark PRIVATE mmalab_testing PkgConfig::OPENBLAS)
# It checks a sample of each result against ref, so a small run is a test. No time is asserted.
mmalab_add_test(gemm_benchmark_runs gemm_benchmark --size 48)
