# Apart from the tests' bodies, so that it is optimised.
add_library(bounds_referee STATIC referee.cpp)
target_link_libraries(bounds_referee PUBLIC mmalab_bounds)
mmalab_gtest(bounds bounds_referee)
mmalab_pytest(bounds)
