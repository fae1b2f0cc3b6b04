# The simulator is a library of its own: it needs fmt and threads, and nothing else of this project.
add_library(
  ascsim_objects OBJECT
  src/check/core_conflicts.cpp
  src/check/data_cache.cpp
  src/check/findings.cpp
  src/check/footprint.cpp
  src/check/overlap.cpp
  src/check/poison.cpp
  src/check/races.cpp
  src/chips.cpp
  src/cpu_debug.cpp
  src/launch.cpp
  src/machine/atomics.cpp
  src/machine/copy.cpp
  src/machine/core.cpp
  src/machine/flags.cpp
  src/machine/global_memory.cpp
  src/machine/guarded_memory.cpp
  src/machine/meetings.cpp
  src/machine/nd_copy.cpp
  src/machine/port.cpp
  src/machine/printer.cpp
  src/machine/queues.cpp
  src/machine/scalar.cpp
  src/machine/scheduler.cpp
  src/machine/special_registers.cpp
  src/numerics/arithmetic.cpp
  src/numerics/integers.cpp
  src/numerics/numbers.cpp
  src/numerics/reduction.cpp
  src/numerics/small_floats.cpp
  src/numerics/special_functions.cpp
  src/reg/compute.cpp
  src/reg/memory.cpp
  src/reg/pairs.cpp
  src/reg/routes.cpp
  src/reg/vector_function.cpp
  src/report/callers.cpp
  src/report/suppressions.cpp
  src/report/text.cpp
  src/routines/array.cpp
  src/routines/fill.cpp
  src/routines/functions.cpp
  src/routines/layout.cpp
  src/routines/math.cpp
  src/routines/statistics.cpp
  src/timing/constants.cpp
  src/timing/copy_engine.cpp
  src/timing/errors.cpp
  src/timing/l2.cpp
  src/timing/memory_system.cpp
  src/timing/output.cpp
  src/timing/recorder.cpp
  src/timing/replay.cpp
  src/timing/roof.cpp
  src/timing/schedule.cpp
  src/timing/vector_cost.cpp
  src/vector/compress.cpp
  src/vector/elementwise.cpp
  src/vector/gather.cpp
  src/vector/reduce.cpp
  src/vector/repeats.cpp
  src/vector/select.cpp
  src/vector/sort.cpp
  src/vector/transpose.cpp)
target_include_directories(ascsim_objects PUBLIC include src)
target_link_libraries(ascsim_objects PUBLIC fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
# Every rounding is spelt out, and must stay where it is.
target_compile_options(ascsim_objects PRIVATE -ffp-contract=off -fno-fast-math -fno-math-errno)

# For a library that keeps a copy of its own, and exports none of it.
add_library(ascsim_static STATIC)
target_link_libraries(ascsim_static PRIVATE ascsim_objects)
target_include_directories(ascsim_static PUBLIC include)

include(cmake/other_headers.cmake)

add_library(ascsim SHARED)
target_link_libraries(ascsim PRIVATE ascsim_objects)
target_link_options(ascsim PRIVATE LINKER:--exclude-libs,ALL)
# In a folder of their own, so that these headers cannot stand in for CANN's by accident.
target_include_directories(ascsim PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                         $<BUILD_INTERFACE:${ASCSIM_OTHER_HEADERS}>
                                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/ascsim>)
target_compile_features(ascsim INTERFACE cxx_std_17)
set_target_properties(
  ascsim PROPERTIES VERSION ${PROJECT_VERSION}
                    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
                    INSTALL_RPATH_USE_LINK_PATH ON)

# What a kernel is compiled with.
foreach(arch 2201 3510)
  add_library(ascsim-${arch} INTERFACE)
  target_link_libraries(ascsim-${arch} INTERFACE ascsim)
  target_compile_definitions(ascsim-${arch} INTERFACE __NPU_ARCH__=${arch} ASCENDC_CPU_DEBUG=1)

  add_executable(ascsim_add_${arch} EXCLUDE_FROM_ALL bench/add.cpp)
  target_link_libraries(ascsim_add_${arch} PRIVATE ascsim-${arch} fmt::fmt)
endforeach()

# What an operator's host code is compiled with.
add_library(ascsim_host INTERFACE)
target_include_directories(ascsim_host INTERFACE host ${ASCSIM_OTHER_HOST_HEADERS} include host/last_resort)

if(FUSEDOPS_ONLY_ASCSIM OR ASCSIM_TESTS)
  add_subdirectory(runner)
endif()

add_subdirectory(calibration EXCLUDE_FROM_ALL)
if(ASCSIM_TESTS)
  add_subdirectory(tests)
endif()
