mmalab_pytest(manual)
