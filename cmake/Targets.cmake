# Helpers that give each folder one target.

# Adds every folder below the current one that has a CMakeLists.txt.
function(mmalab_add_folders)
  file(GLOB lists CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*/CMakeLists.txt")
  foreach(list IN LISTS lists)
    get_filename_component(folder "${list}" DIRECTORY)
    add_subdirectory("${folder}")
  endforeach()
endfunction()

# mmalab_library(NAME DEPENDENCY...): the static library mmalab_NAME, from this folder's sources.
function(mmalab_library name)
  file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*.cpp")
  add_library(mmalab_${name} STATIC ${sources})
  target_include_directories(mmalab_${name} PUBLIC
    "$<BUILD_INTERFACE:${mmalab_SOURCE_DIR}/src;${mmalab_SOURCE_DIR}>"
    "$<INSTALL_INTERFACE:include/mmalab>")
  target_compile_features(mmalab_${name} INTERFACE cxx_std_20)
  target_link_libraries(mmalab_${name} PUBLIC ${ARGN})
  set_target_properties(mmalab_${name} PROPERTIES EXPORT_NAME ${name})
  file(RELATIVE_PATH folder "${mmalab_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  if(NOT folder MATCHES "^tb/")
    set_property(GLOBAL APPEND PROPERTY MMALAB_PUBLIC_LIBRARIES mmalab_${name})
  endif()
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
