# A shared library, since that is what a SystemVerilog simulator loads.
add_library(mmalab_c SHARED mmalab.cpp)
target_include_directories(mmalab_c PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<INSTALL_INTERFACE:include>)
target_link_libraries(mmalab_c PRIVATE mmalab_matrix)
set_target_properties(mmalab_c PROPERTIES OUTPUT_NAME mmalab SOVERSION 0 EXPORT_NAME c)
