cmake_minimum_required(VERSION 3.22)
project(systemc_examples CXX)

find_package(mmalab REQUIRED)
foreach(example accumulator tile platform)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE mmalab::cpp)
endforeach()
