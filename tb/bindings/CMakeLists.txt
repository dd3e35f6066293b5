mmalab_pytest(bindings)
