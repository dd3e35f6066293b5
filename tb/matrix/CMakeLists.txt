mmalab_gtest(matrix)
mmalab_pytest(matrix)
add_subdirectory(emulation)
