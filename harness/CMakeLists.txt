# What the command line, the tests and the benchmark share. It is not installed.
add_library(fusedops_harness STATIC elements.cpp mirror.cpp model_cases.cpp reference.cpp roof.cpp
                                    timing.cpp trial.cpp)
target_include_directories(fusedops_harness PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(fusedops_harness PUBLIC fusedops_internal)
target_compile_options(fusedops_harness PRIVATE -ffp-contract=off -fno-strict-aliasing)
if(FUSEDOPS_CUDA)
  target_sources(fusedops_harness PRIVATE gpu.cpp)
  target_compile_definitions(fusedops_harness PUBLIC FUSEDOPS_CUDA)
endif()
