mmalab_library(netlist mmalab_blocks)
