mmalab_gtest(model mmalab_sc)
mmalab_pytest(model)
