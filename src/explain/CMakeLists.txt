find_package(PkgConfig REQUIRED)
pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET mpfr)

mmalab_library(explain mmalab_designs mmalab_engine PkgConfig::MPFR)
