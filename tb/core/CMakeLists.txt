mmalab_gtest(core mmalab_sc mmalab_stimulus)
