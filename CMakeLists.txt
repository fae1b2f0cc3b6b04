cmake_minimum_required(VERSION 3.25)
project(
  fusedops
  VERSION 0.1.0
  DESCRIPTION "Fused operators for LLM inference"
  LANGUAGES CXX)

option(FUSEDOPS_CLI "Build the fusedops command" ${PROJECT_IS_TOP_LEVEL})
option(FUSEDOPS_CUDA "Build the CUDA back end" OFF)
option(FUSEDOPS_CANN "Build the custom-operator package for CANN, and nothing else" OFF)
option(FUSEDOPS_TESTS "Build the C++ tests" OFF)
option(FUSEDOPS_SANITIZE "Build with ASan and UBSan" OFF)
option(FUSEDOPS_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|aarch64")
  message(FATAL_ERROR "fusedops needs Linux on x86-64 or aarch64")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(FUSEDOPS_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

if(FUSEDOPS_CANN)
  if(NOT DEFINED ENV{ASCEND_HOME_PATH})
    message(FATAL_ERROR "FUSEDOPS_CANN needs CANN 9.0 or later: source its set_env.sh first")
  endif()
  set(ASCEND_COMPUTE_UNIT ascend910b ascend910_93 ascend950 CACHE STRING "The chips to build for")
  enable_language(C)
  find_package(ASC REQUIRED HINTS $ENV{ASCEND_HOME_PATH}/compiler/tikcpp/ascendc_kernel_cmake)
  add_subdirectory(src/ascend/package)
  return()
endif()

if(FUSEDOPS_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90) # Later GPUs compile sm_90's PTX.
  endif()
  enable_language(CUDA)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20) # CMake knows it only from 3.25.2.
  set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
  find_package(CUDAToolkit 12.4 REQUIRED)
endif()

# After the dependencies, so that downloaded ones keep their own warnings.
set(warnings -Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${FUSEDOPS_WERROR}>:-Werror>)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")

if(FUSEDOPS_TESTS)
  enable_testing()
endif()
set(ASCSIM_TESTS ${FUSEDOPS_TESTS})
add_subdirectory(ascsim)
foreach(library ascsim ascsim-2201 ascsim-3510)
  add_library(fusedops::${library} ALIAS ${library})
endforeach()
add_subdirectory(src)
if(FUSEDOPS_CLI OR FUSEDOPS_TESTS)
  add_subdirectory(harness)
  add_subdirectory(bench)
endif()
if(FUSEDOPS_CLI)
  add_subdirectory(cli)
endif()
if(FUSEDOPS_TESTS)
  add_subdirectory(tests)
endif()
if(SKBUILD OR FUSEDOPS_TORCH_PYTHON)
  add_subdirectory(python)
endif()
include(cmake/install.cmake)
