# pip builds the extension for a wheel. The tests' build puts the whole package in build/python.
if(NOT SKBUILD AND NOT MMALAB_TESTS)
  return()
endif()
if(NOT SKBUILD)
  set(MMALAB_PYTHON "${mmalab_SOURCE_DIR}/.venv/bin/python" CACHE FILEPATH
      "A Python with the packages of scripts/requirements-test.txt")
  execute_process(COMMAND "${MMALAB_PYTHON}" -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed)
  if(failed)
    message(WARNING "${MMALAB_PYTHON} has no nanobind, so the Python package is not built")
    return()
  endif()
  set(Python_EXECUTABLE "${MMALAB_PYTHON}")
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*.cpp")
nanobind_add_module(mmalab_python NB_STATIC NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(mmalab_python PRIVATE mmalab_matrix)
target_compile_definitions(mmalab_python PRIVATE MMALAB_VERSION="${PROJECT_VERSION}")
# nanobind's own sources are not ours to warn about or to lint.
target_compile_options(nanobind-static PRIVATE -w)
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)

set(package "${mmalab_BINARY_DIR}/python/mmalab")
set_target_properties(mmalab_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}" INSTALL_RPATH_USE_LINK_PATH ON)
if(SKBUILD)
  install(TARGETS mmalab_python LIBRARY DESTINATION mmalab COMPONENT python)
else()
  set(folder "${mmalab_SOURCE_DIR}/python/mmalab")
  file(GLOB entries CONFIGURE_DEPENDS RELATIVE "${folder}" "${folder}/*")
  file(MAKE_DIRECTORY "${package}")
  foreach(entry IN LISTS entries)
    file(CREATE_LINK "${folder}/${entry}" "${package}/${entry}" SYMBOLIC)
  endforeach()
endif()
