# What the command line, the tests and the benchmark share. It is not installed.
add_library(
  fusedops_harness STATIC
  device/mirror.cpp
  elements.cpp
  gate/reference.cpp
  model_cases.cpp
  norm/reference.cpp
  speed/roof.cpp
  speed/timing.cpp
  trial.cpp
  values.cpp)
target_include_directories(fusedops_harness PUBLIC ${PROJECT_SOURCE_DIR} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(fusedops_harness PUBLIC fusedops_internal PRIVATE nlohmann_json::nlohmann_json)
file(READ cases.json cases)
file(CONFIGURE OUTPUT cases.json.inc CONTENT "R\"(@cases@)\"" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cases.json)
set_source_files_properties(model_cases.cpp PROPERTIES COMPILE_OPTIONS -O0) # It compiles faster.
target_compile_options(fusedops_harness PRIVATE -ffp-contract=off -fno-strict-aliasing)
if(FUSEDOPS_CUDA)
  target_sources(fusedops_harness PRIVATE device/gpu.cpp)
  target_compile_definitions(fusedops_harness PUBLIC FUSEDOPS_CUDA)
endif()
