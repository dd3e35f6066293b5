mmalab_commands(study)
