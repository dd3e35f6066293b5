find_package(nlohmann_json REQUIRED)

mmalab_library(matrix mmalab_gemm mmalab_designs)
target_link_libraries(mmalab_matrix PRIVATE nlohmann_json::nlohmann_json)
