mmalab_gtest(stimulus mmalab_stimulus)
mmalab_pytest(stimulus)
