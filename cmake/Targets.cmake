# Helpers that make targets from folders.

# mmalab_sources(TARGET): adds the sources of this folder and of those directly below it.
function(mmalab_sources target)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp)
  target_sources(${target} PRIVATE ${sources})
endfunction()

# mmalab_library(NAME DEPENDENCY...): the static library mmalab_NAME, from this folder.
function(mmalab_library name)
  add_library(mmalab_${name} STATIC)
  mmalab_sources(mmalab_${name})
  target_include_directories(mmalab_${name} PUBLIC
    "$<BUILD_INTERFACE:${mmalab_SOURCE_DIR}/src;${mmalab_SOURCE_DIR}>"
    "$<INSTALL_INTERFACE:include/mmalab>")
  target_compile_features(mmalab_${name} INTERFACE cxx_std_20)
  target_link_libraries(mmalab_${name} PUBLIC ${ARGN})
  set_target_properties(mmalab_${name} PROPERTIES EXPORT_NAME ${name})
endfunction()

# mmalab_optimise(TARGET LEVEL): a lower level for code whose time is spent in other libraries or
# programs. -O1 compiles in two thirds of the time of -O2, and -Og in half.
function(mmalab_optimise target level)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:${level}>)
endfunction()

# mmalab_embed(TARGET FUNCTION PATTERN): builds the files that match PATTERN into TARGET, as
# `std::span<const EmbeddedFile> mmalab::FUNCTION()`, so that an installed copy needs no data folder.
function(mmalab_embed target function pattern)
  file(GLOB files CONFIGURE_DEPENDS "${pattern}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(entries "")
  foreach(file IN LISTS files)
    get_filename_component(name "${file}" NAME)
    file(READ "${file}" text)
    string(APPEND entries "    {\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp")
  configure_file("${mmalab_SOURCE_DIR}/cmake/embedded.cpp.in" "${source}" @ONLY)
  target_sources(${target} PRIVATE "${source}")
endfunction()
