mmalab_library(fast mmalab_engine)
