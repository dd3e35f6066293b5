mmalab_pytest(identify)
