mmalab_gtest(matrix)
mmalab_pytest(matrix)
add_subdirectory(arrays)
add_subdirectory(emulation)
