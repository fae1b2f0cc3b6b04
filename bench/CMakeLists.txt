add_library(fusedops_roof MODULE roof_api.cpp)
target_link_libraries(fusedops_roof PRIVATE fusedops_harness)
target_link_options(fusedops_roof PRIVATE LINKER:--exclude-libs,ALL)

foreach(arch 2201 3510)
  add_executable(ascsim_add_${arch} EXCLUDE_FROM_ALL ascsim_add.cpp)
  target_link_libraries(ascsim_add_${arch} PRIVATE fusedops::ascsim-${arch} fmt::fmt)
endforeach()

add_subdirectory(ascend)
add_subdirectory(calibration)
