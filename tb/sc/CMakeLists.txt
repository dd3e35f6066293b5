mmalab_pytest(sc)

add_executable(sc_benchmark sc_benchmark.cpp)
set_target_properties(sc_benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${mmalab_BINARY_DIR}/tb")
target_link_libraries(sc_benchmark PRIVATE mmalab_sc mmalab_testing benchmark::benchmark)
