mmalab_library(testing mmalab_matrix)
