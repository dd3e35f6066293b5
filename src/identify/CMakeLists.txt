mmalab_library(identify mmalab_fast mmalab_vectors)
mmalab_optimise(mmalab_identify -O1)
