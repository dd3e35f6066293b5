find_package(CLI11 REQUIRED)

add_executable(mmalab)
mmalab_sources(mmalab)
target_link_libraries(mmalab PRIVATE
  mmalab_bounds mmalab_identify mmalab_rtl CLI11::CLI11 nlohmann_json::nlohmann_json)
mmalab_optimise(mmalab -Og)
set_target_properties(mmalab PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${mmalab_BINARY_DIR}")
# It alone reads CLI11, which is too slow to compile again for every other change.
set_source_files_properties(command.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS MMALAB_VERSION="${PROJECT_VERSION}")
