mmalab_pytest(matrix)
