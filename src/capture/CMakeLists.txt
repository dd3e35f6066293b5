# The host code of mmalab-capture, which the tests link with a stand-in for a device.
mmalab_library(capture mmalab_vectors)
set_target_properties(mmalab_capture PROPERTIES EXCLUDE_FROM_ALL ON)
# An object of its own, so that a test can bring another main().
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

find_program(MMALAB_NVCC nvcc PATHS /usr/local/cuda/bin)
if(NOT MMALAB_NVCC)
  return()
endif()
set(MMALAB_CUDA_TARGETS 90a CACHE STRING "The cards that mmalab-capture is built for, as 80;90a")
list(TRANSFORM MMALAB_CUDA_TARGETS REPLACE ".+" "-gencode=arch=compute_\\0,code=sm_\\0"
  OUTPUT_VARIABLE gencode)
set(host_code mmalab_capture mmalab_vectors mmalab_model mmalab_support)
list(TRANSFORM host_code REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
set(program "${mmalab_BINARY_DIR}/bin/mmalab-capture")
# nvcc is called by hand, since CMake before 3.25.2 knows neither its C++20 nor targets such as 90a.
add_custom_command(OUTPUT "${program}"
  COMMAND "${CMAKE_COMMAND}" -E make_directory "${mmalab_BINARY_DIR}/bin"
  COMMAND "${MMALAB_NVCC}" -std=c++20 -O2 "-I${mmalab_SOURCE_DIR}/src" ${gencode} -MD -MF device.d
    -o "${program}" "${CMAKE_CURRENT_SOURCE_DIR}/cuda/cuda_device.cu" ${archives}
    ${TOML_LDFLAGS} ${MPFR_LDFLAGS}
  DEPENDS ${host_code} DEPFILE device.d VERBATIM)
add_custom_target(mmalab-capture DEPENDS "${program}")
install(PROGRAMS "${program}" TYPE BIN OPTIONAL)
