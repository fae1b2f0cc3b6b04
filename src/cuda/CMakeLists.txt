add_library(fusedops_cuda OBJECT)
target_link_libraries(fusedops_cuda PUBLIC fusedops_core)
if(NOT FUSEDOPS_CUDA)
  target_sources(fusedops_cuda PRIVATE absent.cpp)
  return()
endif()

target_sources(fusedops_cuda PRIVATE cuda.cpp gate.cu norm.cu quant.cu)
# The static runtime looks for the driver at its first call, so the library loads without one.
target_link_libraries(fusedops_cuda PUBLIC CUDA::cudart_static)
set_target_properties(fusedops_cuda PROPERTIES CUDA_STANDARD 20 CUDA_EXTENSIONS OFF)
# Results must not depend on what the compiler chooses to fuse.
set(options -fmad=false -Xptxas=-warn-spills,-warn-lmem-usage)
if(FUSEDOPS_WERROR)
  list(APPEND options -Werror=all-warnings)
endif()
target_compile_options(fusedops_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${options}>")
