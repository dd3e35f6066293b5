option(MMALAB_FUZZ "Link the libFuzzer program; scripts/fuzz sets this and the flags" OFF)

if(MMALAB_FUZZ)
  add_executable(fuzz_parsers fuzz_parsers.cpp)
  target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
else()
  # Compiled all the same, so that it keeps up with the parsers.
  add_library(fuzz_parsers OBJECT fuzz_parsers.cpp)
  target_compile_options(fuzz_parsers PRIVATE -O0)
endif()
target_link_libraries(fuzz_parsers PRIVATE mmalab_matrix)
