mmalab_pytest(explain)
