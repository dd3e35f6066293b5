mmalab_gtest(rtl mmalab_rtl)
mmalab_pytest(rtl)
# It takes far the longest, so ctest should start it first.
set_tests_properties(rtl_long PROPERTIES COST 3000)
