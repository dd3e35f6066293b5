mmalab_pytest(sc)
mmalab_gtest(sc mmalab_sc)

add_executable(sc_benchmark sc_benchmark.cpp)
target_link_libraries(sc_benchmark PRIVATE mmalab_sc mmalab_testing benchmark::benchmark)

include(planted_bugs.cmake)
set_target_properties(sc_benchmark mmalab_planted PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${mmalab_BINARY_DIR}/tb")
