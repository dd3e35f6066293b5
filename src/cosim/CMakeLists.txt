if(MMALAB_PROGRAM)
  mmalab_library(cosim mmalab_rtl mmalab_sc)
endif()
