# The PyTorch operators, as a library that the Python package loads.

if(NOT FUSEDOPS_TORCH_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  set(FUSEDOPS_TORCH_PYTHON ${Python_EXECUTABLE})
endif()
execute_process(
  COMMAND ${FUSEDOPS_TORCH_PYTHON} -c
          "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])"
  OUTPUT_VARIABLE torch_dir
  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

file(GLOB sources CONFIGURE_DEPENDS csrc/*.cpp)
add_library(fusedops_torch MODULE ${sources})
# Searched last, as PyTorch ships a copy of fmt that must not replace ours.
target_compile_options(fusedops_torch PRIVATE -idirafter${torch_dir}/include)
# Whichever PyTorch supplies the headers, use only what the stable ABI had in 2.10.
target_compile_definitions(fusedops_torch PRIVATE TORCH_TARGET_VERSION=0x020a000000000000)
target_link_libraries(fusedops_torch PRIVATE fusedops_internal ${torch_dir}/lib/libtorch_cpu.so)
target_link_options(fusedops_torch PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(fusedops_torch PROPERTIES INSTALL_RPATH $ORIGIN
                                                BUILD_WITH_INSTALL_RPATH ON)

if(FUSEDOPS_TESTS)
  # The Python tests build it. This gives clang-tidy its flags.
  add_library(aten_check OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/device/aten_check.cpp)
  target_include_directories(aten_check SYSTEM PRIVATE ${torch_dir}/include)
  target_link_libraries(aten_check PRIVATE fusedops::fusedops)
endif()

# The wheel installs this component, and no other install does.
set(in_wheel DESTINATION fusedops COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS fusedops_torch ${in_wheel})
# Dependencies that were found as shared libraries travel in the wheel, under their sonames.
foreach(library hwy::hwy fmt::fmt)
  get_target_property(type ${library} TYPE)
  if(type STREQUAL "SHARED_LIBRARY")
    install(FILES $<TARGET_FILE:${library}> ${in_wheel} RENAME $<TARGET_SONAME_FILE_NAME:${library}>)
  endif()
endforeach()
