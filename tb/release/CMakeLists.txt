mmalab_pytest(release)
