mmalab_add_folders()
