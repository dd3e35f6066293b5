# cmake --install, and the Debian package that cpack makes.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

foreach(folder src/support src/model sc src/vectors src/rtl src/fast src/matrix src/identify)
  cmake_path(GET folder FILENAME name)
  install(DIRECTORY "${mmalab_SOURCE_DIR}/${folder}" DESTINATION include/mmalab
    FILES_MATCHING PATTERN "*.h")
  install(TARGETS mmalab_${name} EXPORT mmalab)
endforeach()
install(TARGETS mmalab mmalab_c mmalab_cpp EXPORT mmalab)
install(FILES "${mmalab_SOURCE_DIR}/src/bindings/c/mmalab.h"
  "${mmalab_SOURCE_DIR}/src/bindings/cpp/mmalab.hpp" DESTINATION include)

write_basic_package_version_file(mmalabConfigVersion.cmake COMPATIBILITY SameMajorVersion)
set(package "${CMAKE_INSTALL_LIBDIR}/cmake/mmalab")
install(EXPORT mmalab NAMESPACE mmalab:: FILE mmalabTargets.cmake DESTINATION "${package}")
install(FILES mmalabConfig.cmake "${CMAKE_CURRENT_BINARY_DIR}/mmalabConfigVersion.cmake"
  DESTINATION "${package}")
add_subdirectory(compat)

# The program has the designs and the RTL built in; these copies are for reading and reuse.
foreach(folder datapaths examples kernels rtl_models studies vectors)
  install(DIRECTORY "${mmalab_SOURCE_DIR}/${folder}" DESTINATION share/mmalab OPTIONAL)
endforeach()
install(DIRECTORY "${mmalab_SOURCE_DIR}/docs" DESTINATION share/doc/mmalab)
install(FILES "${mmalab_SOURCE_DIR}/README.md" "${mmalab_SOURCE_DIR}/LICENSE"
  DESTINATION share/doc/mmalab)
install(FILES mmalab.bash DESTINATION share/bash-completion/completions RENAME mmalab)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The mmalab maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Bit-exact model of the matrix units in GPUs")
set(CPACK_PACKAGE_DESCRIPTION
  "Models tensor cores and matrix cores in SystemC, SystemVerilog and SIMD.")
set(CPACK_RESOURCE_FILE_LICENSE "${mmalab_SOURCE_DIR}/LICENSE")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, gtkwave, make, verilator, yosys, z3")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
  "libhwy-dev, libmpfr-dev, libssl-dev, libsystemc-dev, libtomlplusplus-dev, libzip-dev, pkg-config, zlib1g-dev")
include(CPack)
