mmalab_library(bounds mmalab_matrix)
