mmalab_gtest(bounds mmalab_bounds)
mmalab_pytest(bounds)
