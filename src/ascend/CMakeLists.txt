# Tiling is host code that CANN compiles too.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS op_host/*.cpp)
add_library(fusedops_tiling OBJECT ${sources})
set_target_properties(fusedops_tiling PROPERTIES CXX_STANDARD 17)
target_link_libraries(fusedops_tiling PUBLIC fusedops_core)

add_library(fusedops_sim OBJECT sim/backend.cpp)
target_link_libraries(fusedops_sim PUBLIC fusedops_tiling ascsim_static)
set(objects fusedops_tiling fusedops_sim)

file(GLOB kernels CONFIGURE_DEPENDS op_kernel/*.cpp)
foreach(arch 2201 3510)
  add_library(fusedops_kernels_${arch} OBJECT)
  set_target_properties(fusedops_kernels_${arch} PROPERTIES CXX_STANDARD 17)
  target_include_directories(fusedops_kernels_${arch} PRIVATE ${PROJECT_SOURCE_DIR}/ascsim/include)
  target_compile_definitions(fusedops_kernels_${arch} PRIVATE __NPU_ARCH__=${arch})
  # Their time goes on the simulator, not in their own code. Findings name files as the project does.
  target_compile_options(fusedops_kernels_${arch} PRIVATE -O1 -ffp-contract=off
                                                          -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
  target_sources(fusedops_kernels_${arch} PRIVATE ${kernels})
  foreach(file ${kernels})
    get_filename_component(kernel ${file} NAME_WE)
    target_compile_definitions(fusedops_kernels_${arch} PRIVATE ${kernel}=${kernel}_${arch})
  endforeach()
  list(APPEND objects fusedops_kernels_${arch})
endforeach()
set(FUSEDOPS_ASCEND_OBJECTS ${objects} PARENT_SCOPE)
