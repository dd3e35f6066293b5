mmalab_library(vectors mmalab_engine)
