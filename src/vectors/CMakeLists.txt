mmalab_library(vectors mmalab_model PkgConfig::MPFR)
