pkg_check_modules(SYSTEMC REQUIRED IMPORTED_TARGET GLOBAL systemc)

mmalab_library(sc mmalab_model PkgConfig::SYSTEMC)
# A report names its source file, and an installed copy must not name the checkout.
target_compile_options(mmalab_sc PRIVATE "-fmacro-prefix-map=${mmalab_SOURCE_DIR}/=")
# The library checks at link time that its users speak the standard that it was built with.
set(MMALAB_SC_CPLUSPLUS 201703L CACHE STRING "The C++ standard that SystemC was built with")
target_compile_definitions(mmalab_sc PUBLIC SC_CPLUSPLUS=${MMALAB_SC_CPLUSPLUS})
