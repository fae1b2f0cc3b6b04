add_executable(fusedops_cli case_arguments.cpp commands.cpp main.cpp measure.cpp resources.cpp
                            spelling.cpp)
# These only parse and print, and take far longer to optimise than to run.
set_source_files_properties(case_arguments.cpp commands.cpp main.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(fusedops_cli PRIVATE fusedops_harness CLI11::CLI11
                                           nlohmann_json::nlohmann_json)
set_target_properties(
  fusedops_cli PROPERTIES OUTPUT_NAME fusedops RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
                          INSTALL_RPATH_USE_LINK_PATH ON)
