mmalab_library(replay mmalab_designs)
