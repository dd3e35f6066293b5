# Fills the folder ${compat_headers} with 0.1.0's include paths. It also runs under cmake -P.
cmake_minimum_required(VERSION 3.22)

file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/headers.txt" rows REGEX "^[^#]")
foreach(row IN LISTS rows)
  string(REGEX MATCHALL "[^: ]+" includes "${row}")
  list(POP_FRONT includes path)
  set(text "// An include path of mmalab 0.1.0. New programs include <mmalab.hpp>.\n")
  foreach(include IN LISTS includes)
    if(include STREQUAL path)
      string(APPEND text "#include_next \"${include}\"\n")
    else()
      string(APPEND text "#include \"${include}\"\n")
    endif()
  endforeach()
  file(WRITE "${compat_headers}/${path}" "#pragma once\n${text}")
endforeach()

# Not file(COPY), which would skip a file as old as the one above.
file(GLOB_RECURSE shims RELATIVE "${CMAKE_CURRENT_LIST_DIR}/include"
  "${CMAKE_CURRENT_LIST_DIR}/include/*.h")
foreach(path IN LISTS shims)
  file(READ "${CMAKE_CURRENT_LIST_DIR}/include/${path}" text)
  file(WRITE "${compat_headers}/${path}" "${text}")
endforeach()
