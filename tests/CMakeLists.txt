include(GoogleTest)

add_executable(
  fusedops_tests
  ascend/backend_test.cpp
  ascend/tiling_test.cpp
  cases.cpp
  core/device_test.cpp
  core/fold_test.cpp
  core/overlap_test.cpp
  cpu/host_test.cpp
  harness/reference_test.cpp
  ops/accuracy_test.cpp
  ops/cases_test.cpp
  ops/examples_test.cpp
  ops/property_test.cpp
  ops/refusal_test.cpp
  support.cpp)
target_link_libraries(fusedops_tests PRIVATE fusedops_harness GTest::gmock GTest::gtest_main
                                             rapidcheck)
# Optimising the tests would take longer than it saves.
target_compile_options(fusedops_tests PRIVATE -O0)
gtest_discover_tests(fusedops_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                     PROPERTIES TIMEOUT 600)

add_subdirectory(ascsim)

if(NOT FUSEDOPS_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME Install.ServesASeparateProject
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/run.sh ${PROJECT_BINARY_DIR})
  # Built here too, so that it is linted.
  add_executable(fusedops_example ${PROJECT_SOURCE_DIR}/examples/cpp/main.cpp)
  target_link_libraries(fusedops_example PRIVATE fusedops::fusedops)
endif()
