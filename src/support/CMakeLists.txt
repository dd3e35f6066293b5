mmalab_library(support Threads::Threads)
