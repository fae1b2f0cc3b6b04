include(GoogleTest)

add_library(fusedops_cases OBJECT cases.cpp row_cases.cpp)
target_link_libraries(fusedops_cases PUBLIC fusedops_harness)
target_compile_options(fusedops_cases PRIVATE -O0)

add_subdirectory(cuda)

add_library(torch_npu SHARED acl/torch_npu.cpp) # A mock.

add_executable(
  fusedops_tests
  acl/aclnn_test.cpp
  acl/npu_test.cpp
  acl/op_defs_test.cpp
  acl/package_test.cpp
  ascend/backend_test.cpp
  ascend/sequence_test.cpp
  ascend/tiling_test.cpp
  core/call_test.cpp
  core/device_test.cpp
  core/fold_test.cpp
  core/overlap_test.cpp
  cpu/backward_test.cpp
  cpu/host_test.cpp
  harness/reference_test.cpp
  ops/accuracy_test.cpp
  ops/cases_test.cpp
  ops/examples_test.cpp
  ops/overflow_test.cpp
  ops/property_test.cpp
  ops/refusal_test.cpp
  ops/row_test.cpp
  ops/sequence_test.cpp
  sequence_cases.cpp
  support.cpp)
target_link_libraries(fusedops_tests PRIVATE fusedops_cases fusedops_cuda_on_host fusedops_calls
                                             fusedops-acl torch_npu GTest::gmock GTest::gtest_main
                                             rapidcheck)
set_source_files_properties(
  acl/npu_test.cpp PROPERTIES COMPILE_DEFINITIONS
                              FUSEDOPS_ACL_PACKAGE="${PROJECT_BINARY_DIR}/src/ascend/runtime/fusedops-acl")
target_sources(fusedops_tests PRIVATE ${PROJECT_SOURCE_DIR}/src/ascend/package/op_defs.cpp)
target_link_libraries(fusedops_tests PRIVATE ascsim_host)
# Optimising the tests would take longer than it saves.
target_compile_options(fusedops_tests PRIVATE -O0)
target_precompile_headers(fusedops_tests PRIVATE <fmt/format.h> <gmock/gmock.h> <gtest/gtest.h>)
gtest_discover_tests(fusedops_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                     PROPERTIES TIMEOUT 600)

add_library(fusedops_report OBJECT device/report.cpp)
target_link_libraries(fusedops_report PUBLIC fusedops_cases)

add_executable(cuda_check device/cuda_check.cpp)
target_link_libraries(cuda_check PRIVATE fusedops_report fusedops_cases)
if(NOT FUSEDOPS_CUDA)
  set_target_properties(cuda_check PROPERTIES EXCLUDE_FROM_ALL ON) # It is only linted.
endif()

# The check for a real NPU. Without FUSEDOPS_CANN_HOME it rehearses on fusedops-acl.
add_executable(npu_check device/npu_check.cpp)
target_link_libraries(npu_check PRIVATE fusedops_report fusedops_cases)
if(FUSEDOPS_CANN_HOME)
  target_include_directories(npu_check SYSTEM PRIVATE ${FUSEDOPS_CANN_HOME}/include)
  target_link_libraries(npu_check PRIVATE ${FUSEDOPS_CANN_HOME}/lib64/libascendcl.so)
else()
  target_link_libraries(npu_check PRIVATE fusedops-acl)
endif()

if(NOT FUSEDOPS_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME Install.ServesASeparateProject
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/run.sh ${PROJECT_BINARY_DIR})
  # That test builds the examples. This gives clang-tidy their flags.
  file(GLOB examples ${PROJECT_SOURCE_DIR}/examples/*/*.cpp)
  add_library(fusedops_examples OBJECT EXCLUDE_FROM_ALL ${examples})
  target_link_libraries(fusedops_examples PRIVATE fusedops fusedops-acl ascsim-2201)
endif()

# The Python tests have ascsim build these. This gives clang-tidy their flags.
set(package ${PROJECT_SOURCE_DIR}/src/ascend/package)
set(example ${PROJECT_SOURCE_DIR}/examples/ascsim/row_scale)
add_library(host_code OBJECT EXCLUDE_FROM_ALL ${package}/inference.cpp ${package}/report.cpp ${package}/tiling.cpp
                                              ${example}/op_host/row_scale.cpp)
target_link_libraries(host_code PRIVATE ascsim_host fusedops_core)
target_include_directories(host_code PRIVATE ${PROJECT_SOURCE_DIR}/src/ascend/aclnn/include)
add_library(example_kernel OBJECT EXCLUDE_FROM_ALL ${example}/op_kernel/row_scale.cpp)
target_link_libraries(example_kernel PRIVATE ascsim-2201)
target_compile_definitions(example_kernel PRIVATE DTYPE_X=half)
