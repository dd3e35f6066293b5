mmalab_commands(rtl mmalab_rtl mmalab_cost mmalab_prove)
