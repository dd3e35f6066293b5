mmalab_gtest(arrays)
