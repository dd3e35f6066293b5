find_package(PkgConfig REQUIRED)
pkg_check_modules(TOML REQUIRED IMPORTED_TARGET tomlplusplus)

mmalab_library(designs mmalab_netlist mmalab_vectors)
target_link_libraries(mmalab_designs PRIVATE PkgConfig::TOML)
mmalab_embed(mmalab_designs gpu_files "${mmalab_SOURCE_DIR}/datapaths/*.toml")
mmalab_embed(mmalab_designs example_files "${mmalab_SOURCE_DIR}/datapaths/examples/*.toml")
