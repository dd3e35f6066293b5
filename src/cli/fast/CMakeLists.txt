mmalab_commands(fast mmalab_fast)
