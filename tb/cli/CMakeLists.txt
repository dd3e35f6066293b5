mmalab_pytest(cli)
