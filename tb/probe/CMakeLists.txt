mmalab_pytest(probe)
