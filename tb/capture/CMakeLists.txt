# The host code of mmalab-capture, for its tests. The program itself is built by nvcc or hipcc,
# outside CMake: see docs/capture.md.
find_package(Threads REQUIRED)

file(GLOB campaign CONFIGURE_DEPENDS campaign/*.cpp)
mmalab_library(capture mmalab_designs mmalab_stimulus Threads::Threads)
target_sources(mmalab_capture PRIVATE ${campaign})
# An object of its own, so that a test can bring another main().
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_subdirectory(tests)
