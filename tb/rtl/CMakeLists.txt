mmalab_gtest(rtl mmalab_rtl)
mmalab_pytest(rtl)
