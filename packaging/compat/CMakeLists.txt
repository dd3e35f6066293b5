# What exists only so that programs written for 0.1.0 still build. tb/release holds it to that.
set(compat_headers "${CMAKE_CURRENT_BINARY_DIR}/include")
file(REMOVE_RECURSE "${compat_headers}")
include(write_headers.cmake)
file(GLOB_RECURSE shims CONFIGURE_DEPENDS include/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS headers.txt ${shims})

install(DIRECTORY "${compat_headers}/" DESTINATION include/mmalab-0.1)
install(FILES mmalabCompat.cmake DESTINATION "${package}")
