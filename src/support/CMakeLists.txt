mmalab_library(support)
