# The host code of mmalab-capture, for its tests. The program itself is built by nvcc or hipcc,
# outside CMake: see docs/capture.md.
find_package(Threads REQUIRED)

file(GLOB campaign CONFIGURE_DEPENDS campaign/*.cpp)
mmalab_library(capture mmalab_designs mmalab_stimulus Threads::Threads)
target_sources(mmalab_capture PRIVATE ${campaign})

add_subdirectory(tests)
