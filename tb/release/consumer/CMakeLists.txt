# A project written for 0.1.0: its two C++ examples, and a program for each target that it exported.
cmake_minimum_required(VERSION 3.22)
project(consumer C CXX)

find_package(mmalab 0.1 REQUIRED)
add_subdirectory(../0.1.0/examples/library library)
add_subdirectory(../0.1.0/examples/systemc systemc)

add_executable(use_c use_c.c)
target_compile_options(use_c PRIVATE -std=c99 -Wall -Werror)
target_link_libraries(use_c PRIVATE mmalab::c)

add_executable(old_datapath old_datapath.cpp)
target_link_libraries(old_datapath PRIVATE mmalab::designs mmalab::sc)

add_custom_target(use_program ALL COMMAND mmalab::mmalab --version)

# The uses are compiled once. Each program keeps one of them, and links that one's target alone.
add_library(uses OBJECT uses.cpp)
target_compile_options(uses PRIVATE -ffunction-sections -fdata-sections)
# That check would put a call to SystemC in each program, which its own use need not make.
target_compile_definitions(uses PRIVATE SC_DISABLE_API_VERSION_CHECK)
target_link_libraries(uses PRIVATE mmalab::sc)
foreach(name blocks compare cosim cost designs emulation engine explain fast formats gemm matrix
    netlist probe prove replay rtl sc stimulus support vectors verify)
  add_executable(use_${name} main.cpp $<TARGET_OBJECTS:uses>)
  target_compile_definitions(use_${name} PRIVATE USE=use_${name})
  target_link_options(use_${name} PRIVATE LINKER:--gc-sections)
  target_link_libraries(use_${name} PRIVATE mmalab::${name})
endforeach()
