mmalab_library(emulation mmalab_matrix)
# A fused multiply-add on some hosts and not on others would move borderline scalings.
target_compile_options(mmalab_emulation PRIVATE -ffp-contract=off)
