mmalab_library(engine mmalab_netlist)
