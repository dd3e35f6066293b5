mmalab_gtest(emulation mmalab_emulation)
mmalab_pytest(emulation)
