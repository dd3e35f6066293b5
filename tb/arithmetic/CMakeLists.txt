pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET mpfr)

mmalab_gtest(arithmetic mmalab_stimulus PkgConfig::MPFR)
