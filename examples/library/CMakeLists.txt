cmake_minimum_required(VERSION 3.22)
project(compare_gpus CXX)

find_package(mmalab REQUIRED)
add_executable(compare_gpus compare_gpus.cpp)
target_link_libraries(compare_gpus PRIVATE mmalab::cpp)
