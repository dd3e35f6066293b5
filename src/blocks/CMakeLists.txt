mmalab_library(blocks mmalab_formats)
