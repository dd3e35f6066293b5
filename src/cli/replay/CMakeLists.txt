mmalab_commands(replay mmalab_replay mmalab_sc)
