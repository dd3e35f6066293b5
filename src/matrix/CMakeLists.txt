mmalab_library(matrix mmalab_fast mmalab_vectors)
target_link_libraries(mmalab_matrix PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
  PkgConfig::TOML PkgConfig::MATRIX_FILES)
mmalab_embed(mmalab_matrix kernel_files "${mmalab_SOURCE_DIR}/kernels/*.toml")
# A schedule says where a multiply-add is fused, and the host must not fuse another.
target_compile_options(mmalab_matrix PRIVATE -ffp-contract=off -fno-fast-math)

# Highway compiles this once for each instruction set. GCC vectorises its loops only at -O3.
target_link_libraries(mmalab_matrix PRIVATE PkgConfig::HIGHWAY)
set_source_files_properties(arrays/cast_kernels_simd.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O3)
