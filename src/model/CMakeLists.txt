mmalab_library(model mmalab_support)
target_link_libraries(mmalab_model PRIVATE PkgConfig::TOML)
mmalab_embed(mmalab_model gpu_files "${mmalab_SOURCE_DIR}/datapaths/*.toml")
mmalab_embed(mmalab_model example_files "${mmalab_SOURCE_DIR}/datapaths/examples/*.toml")
