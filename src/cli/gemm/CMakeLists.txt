mmalab_commands(gemm mmalab_verify)
