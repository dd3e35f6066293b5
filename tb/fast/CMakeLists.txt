# A library, so that it is optimised.
add_library(mmalab_hard_matrices STATIC hard_matrices.cpp)
target_link_libraries(mmalab_hard_matrices PUBLIC mmalab_gemm mmalab_stimulus)
mmalab_gtest(fast mmalab_hard_matrices mmalab_replay)
