mmalab_library(fast mmalab_model)
target_link_libraries(mmalab_fast PRIVATE PkgConfig::HIGHWAY)

# The kernels need each floating-point operation to be the one that is written.
target_compile_options(mmalab_fast PRIVATE -ffp-contract=off -fno-fast-math)
# Highway compiles these once for each instruction set, by including them again.
file(GLOB per_target CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*_simd.cpp")
set_source_files_properties(${per_target} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# With UBSan's checks of every pointer, Clang takes many minutes over these unrolled loops.
set_source_files_properties(float_kernel_simd.cpp PROPERTIES
  COMPILE_OPTIONS -fno-sanitize=alignment,null,object-size,pointer-overflow)
