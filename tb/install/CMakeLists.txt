mmalab_pytest(install)

# The tests build the examples against an installed copy. This target only shows them to clang-tidy.
add_library(example_sources OBJECT EXCLUDE_FROM_ALL
  "${mmalab_SOURCE_DIR}/examples/library/compare_gpus.cpp"
  "${mmalab_SOURCE_DIR}/examples/systemc/accumulator.cpp"
  "${mmalab_SOURCE_DIR}/examples/systemc/platform.cpp"
  "${mmalab_SOURCE_DIR}/examples/systemc/tile.cpp")
target_link_libraries(example_sources PRIVATE mmalab_cpp)
set_target_properties(example_sources PROPERTIES UNITY_BUILD OFF) # each has its own main
