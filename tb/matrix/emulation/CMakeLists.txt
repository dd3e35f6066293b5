mmalab_gtest(emulation)
mmalab_pytest(emulation)
