mmalab_library(vectors mmalab_model PkgConfig::MPFR)
mmalab_optimise(mmalab_vectors -O1)
