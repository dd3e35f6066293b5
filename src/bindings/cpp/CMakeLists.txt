add_library(mmalab_cpp INTERFACE)
target_include_directories(mmalab_cpp INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<INSTALL_INTERFACE:include>
  $<INSTALL_INTERFACE:include/mmalab>)
target_link_libraries(mmalab_cpp INTERFACE mmalab_matrix mmalab_sc)
# SystemC needs an sc_main even if a program has its own main; this takes the stand-in from sc/.
target_link_options(mmalab_cpp INTERFACE LINKER:--undefined=sc_main)
set_target_properties(mmalab_cpp PROPERTIES EXPORT_NAME cpp)
