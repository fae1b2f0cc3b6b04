add_library(fusedops_roof MODULE roof_api.cpp)
target_link_libraries(fusedops_roof PRIVATE fusedops_harness)
target_link_options(fusedops_roof PRIVATE LINKER:--exclude-libs,ALL)

add_subdirectory(ascend)
