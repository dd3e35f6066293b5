mmalab_commands(study)
target_compile_definitions(mmalab_cli_study PRIVATE MMALAB_CHECKOUT="${mmalab_SOURCE_DIR}")
