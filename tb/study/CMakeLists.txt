mmalab_pytest(study)
