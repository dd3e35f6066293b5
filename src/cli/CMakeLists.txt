if(NOT MMALAB_PROGRAM)
  return()
endif()
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(mmalab)
set_target_properties(mmalab PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${mmalab_BINARY_DIR}")

# mmalab_commands(NAME DEPENDENCY...): adds this folder's sources to the program. They are objects
# and not a library, because commands register themselves and nothing refers to them.
function(mmalab_commands name)
  file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*.cpp")
  add_library(mmalab_cli_${name} OBJECT ${sources})
  target_link_libraries(mmalab_cli_${name}
    PUBLIC mmalab_designs fmt::fmt nlohmann_json::nlohmann_json ${ARGN})
  target_link_libraries(mmalab PRIVATE mmalab_cli_${name})
endfunction()

mmalab_commands(frame CLI11::CLI11)
target_compile_definitions(mmalab_cli_frame PRIVATE MMALAB_VERSION="${PROJECT_VERSION}")
mmalab_add_folders()
