pkg_check_modules(SYSTEMC REQUIRED IMPORTED_TARGET GLOBAL systemc)

mmalab_library(sc mmalab_model PkgConfig::SYSTEMC)
# The library checks at link time that its users speak the standard that it was built with.
set(MMALAB_SC_CPLUSPLUS 201703L CACHE STRING "The C++ standard that SystemC was built with")
target_compile_definitions(mmalab_sc PUBLIC SC_CPLUSPLUS=${MMALAB_SC_CPLUSPLUS})
