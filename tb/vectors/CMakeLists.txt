mmalab_gtest(vectors)
mmalab_pytest(vectors)
