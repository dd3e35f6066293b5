mmalab_library(cost mmalab_rtl)
