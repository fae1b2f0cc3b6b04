# The CUDA back end, built by the host compiler against host/. In a program that links it, it takes
# the place of the library's own.
set(cuda ${PROJECT_SOURCE_DIR}/src/cuda)
file(GLOB kernels CONFIGURE_DEPENDS ${cuda}/*.cu)
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
add_library(fusedops_cuda_on_host OBJECT ${cuda}/cuda.cpp ${kernels} host/grid.cpp backend_test.cpp)
target_include_directories(fusedops_cuda_on_host PRIVATE host ${PROJECT_SOURCE_DIR})
target_link_libraries(fusedops_cuda_on_host PRIVATE fusedops_core GTest::gmock)
# Fibers cannot follow a shadow stack.
target_compile_options(fusedops_cuda_on_host PRIVATE -O1 -ffp-contract=off -fno-strict-aliasing
                                                     -fcf-protection=none -Wno-unknown-pragmas)
set_source_files_properties(backend_test.cpp PROPERTIES COMPILE_OPTIONS -O0)
