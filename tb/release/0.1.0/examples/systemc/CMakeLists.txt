cmake_minimum_required(VERSION 3.22)
project(accumulator CXX)

find_package(mmalab REQUIRED)
add_executable(accumulator accumulator.cpp)
target_link_libraries(accumulator PRIVATE mmalab::designs mmalab::sc)
