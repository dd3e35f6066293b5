mmalab_pytest(verify)
