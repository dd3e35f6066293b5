mmalab_pytest(python)
