# main() comes from the library. The name differs from the real program's, so that the two are
# never taken for each other.
add_executable(capture_stand_in stand_in.cpp)
target_link_libraries(capture_stand_in PRIVATE mmalab_capture)
set_target_properties(capture_stand_in PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${mmalab_BINARY_DIR}/tb")

# What the CUDA and HIP tests link their device code with, to save compiling it again.
file(GENERATE OUTPUT "${mmalab_BINARY_DIR}/tb/capture_libraries.txt" CONTENT
"$<TARGET_FILE:mmalab_capture>
$<TARGET_FILE:mmalab_vectors>
$<TARGET_FILE:mmalab_model>
$<TARGET_FILE:mmalab_support>
$<JOIN:${TOML_LDFLAGS};${MPFR_LDFLAGS},
>
")

mmalab_gtest(capture mmalab_capture)
mmalab_pytest(capture)
