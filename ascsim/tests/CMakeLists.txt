include(GoogleTest)

add_executable(ascsim_tests internals_test.cpp)
target_link_libraries(ascsim_tests PRIVATE ascsim_objects GTest::gmock GTest::gtest_main rapidcheck)
target_compile_options(ascsim_tests PRIVATE -O0)

foreach(arch 2201 3510)
  add_library(ascsim_tests_${arch} OBJECT arrange_test.cpp bounds_test.cpp cores_test.cpp
                                          high_level_test.cpp launch_test.cpp layout_test.cpp
                                          numerics_test.cpp state_test.cpp sync_test.cpp
                                          timing_test.cpp types_test.cpp)
  target_compile_definitions(ascsim_tests_${arch} PRIVATE __NPU_ARCH__=${arch})
  # UBSan makes these slow to compile. It still checks the simulator that they call.
  target_compile_options(ascsim_tests_${arch} PRIVATE -O0 -fno-sanitize=undefined)
  target_link_libraries(ascsim_tests_${arch} PRIVATE ascsim_objects GTest::gmock)
  target_link_libraries(ascsim_tests PRIVATE ascsim_tests_${arch})
endforeach()
target_sources(ascsim_tests_3510 PRIVATE cancel_test.cpp findings_test.cpp memory_test.cpp reg_test.cpp)
set_source_files_properties(findings_test.cpp PROPERTIES COMPILE_OPTIONS -g1 SKIP_UNITY_BUILD_INCLUSION ON)
gtest_discover_tests(ascsim_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600)

add_test(NAME Sim.RefusesToCompileWhatIsLacking
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/refusals.sh ${CMAKE_CXX_COMPILER})
# test_calibration.py runs these.
add_custom_target(ascsim_calibration ALL DEPENDS calibrate_2201 calibrate_3510)
