mmalab_library(bounds mmalab_matrix)
mmalab_optimise(mmalab_bounds -O1)
