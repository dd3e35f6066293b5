# mmalab_planted: the program, with a copy of sc/ in which $PLANTED_BUG switches on one bug.
get_target_property(sources mmalab_sc SOURCES)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
set(text [[
#include <cstdlib>
#include <string_view>
static const std::string_view planted = std::getenv("PLANTED_BUG");
]])
foreach(path IN LISTS sources)
  file(READ "${path}" source)
  string(APPEND text "${source}")
endforeach()

function(plant name right wrong)
  string(FIND "${text}" "${right}" place)
  if(place EQUAL -1)
    message(FATAL_ERROR "sc/blocks no longer has `${right}`: plant the ${name}'s bug elsewhere")
  endif()
  string(REPLACE "${right}" "(planted == \"${name}\" ? ${wrong} : ${right})" text "${text}")
  set(text "${text}" PARENT_SCOPE)
endfunction()

plant(multiplier "y[row.index]" "row.index > 0 && y[row.index]")  # row 0 is missing
plant(shifter "distance[s]" "s != 4 && distance[s]")              # the stage for 16 is stuck
plant(tree "y_i.read().sign_extended(bits)" "y_i.read().resized(bits)")
plant(rounder "denormalise_.sticky_o.read()" "false")

set(planted "${CMAKE_CURRENT_BINARY_DIR}/planted_blocks.cpp")
file(WRITE "${planted}.new" "${text}")
configure_file("${planted}.new" "${planted}" COPYONLY)
find_package(CLI11 REQUIRED)
# The linker takes these definitions, and so never asks the library for its own.
add_executable(mmalab_planted "${planted}" $<TARGET_OBJECTS:mmalab>)
target_link_libraries(mmalab_planted PRIVATE $<TARGET_PROPERTY:mmalab,LINK_LIBRARIES>)
target_compile_options(mmalab_planted PRIVATE -O0)
set_target_properties(mmalab_planted PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
