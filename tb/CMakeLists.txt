find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)

set(MMALAB_SHARED "${mmalab_SOURCE_DIR}/../shared" CACHE PATH
    "The folder with other people's vectors/ and data/, which tests read in place")
set(MMALAB_PYTHON "${mmalab_SOURCE_DIR}/.venv/bin/python" CACHE FILEPATH
    "A Python with the packages of scripts/requirements-test.txt")
set(MMALAB_TEST_ENVIRONMENT
    "MMALAB=$<TARGET_FILE:mmalab>" "MMALAB_SHARED=${MMALAB_SHARED}"
    "MMALAB_BUILD=${mmalab_BINARY_DIR}" "XDG_CACHE_HOME=${mmalab_BINARY_DIR}/test-cache")

# mmalab_add_test(NAME COMMAND...): a test of the quick tier. A NAME that ends in _long is in the
# long tier instead.
function(mmalab_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY "${mmalab_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${MMALAB_TEST_ENVIRONMENT}")
  if(name MATCHES "_long$")
    set_tests_properties(${name} PROPERTIES LABELS long TIMEOUT 14400)
  endif()
endfunction()

# Sets RESULT to whether any of the files matches, so that no test is added that would run nothing.
function(mmalab_files_mention result pattern)
  set(${result} FALSE PARENT_SCOPE)
  foreach(file IN LISTS ARGN)
    file(STRINGS "${file}" lines REGEX "${pattern}")
    if(lines)
      set(${result} TRUE PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

# mmalab_gtest(NAME DEPENDENCY...): build/tb/NAME_test, from this folder's *_test.cpp. Suites whose
# names start with Long are in the long tier.
function(mmalab_gtest name)
  file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*_test.cpp")
  add_executable(${name}_test ${sources})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${mmalab_BINARY_DIR}/tb")
  # Optimising test bodies costs more time than it saves.
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE mmalab_testing GTest::gtest_main ${ARGN})
  mmalab_add_test(${name} ${name}_test --gtest_brief=1 --gtest_filter=-Long*)
  mmalab_files_mention(has_long "TEST[_A-Z]*\\(Long" ${sources})
  if(has_long)
    mmalab_add_test(${name}_long ${name}_test --gtest_brief=1 --gtest_filter=Long*)
  endif()
endfunction()

# mmalab_pytest(NAME): this folder's test_*.py. Tests marked `long` are in the long tier.
function(mmalab_pytest name)
  file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/test_*.py")
  set(pytest "${MMALAB_PYTHON}" -m pytest -q -rs -p no:cacheprovider ${sources})
  mmalab_add_test(${name}_py ${pytest} -m "not long")
  mmalab_files_mention(has_long "mark.long" ${sources})
  if(has_long)
    mmalab_add_test(${name}_py_long ${pytest} -m long)
  endif()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
