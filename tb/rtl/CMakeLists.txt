mmalab_gtest(rtl mmalab_cosim)
mmalab_pytest(rtl)
