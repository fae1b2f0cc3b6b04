# Each dependency is an installed one if there is one, else a pinned download.

include(FetchContent)

# fusedops_require(<name for find_package> <oldest version, or ""> <GitHub repository> <commit>)
function(fusedops_require name oldest repository commit)
  find_package(${name} ${oldest} CONFIG QUIET)
  if(${name}_FOUND)
    return()
  endif()
  message(STATUS "${name} is not installed: downloading it from github.com/${repository}")
  string(TOLOWER fusedops_${name} id)
  # SOURCE_SUBDIR names no folder, which leaves add_subdirectory to us: EXCLUDE_FROM_ALL keeps the
  # dependency's install rules out of ours.
  FetchContent_Declare(${id} GIT_REPOSITORY https://github.com/${repository}.git
                       GIT_TAG ${commit} GIT_SUBMODULES "" SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(${id})
  set(BUILD_SHARED_LIBS OFF)
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  set(CMAKE_POLICY_DEFAULT_CMP0126 NEW)
  add_subdirectory(${${id}_SOURCE_DIR} ${${id}_BINARY_DIR} EXCLUDE_FROM_ALL SYSTEM)
endfunction()

fusedops_require(fmt 9 fmtlib/fmt 407c905e45ad75fc29bf0f9bb7c5c2fd3475976f) # 12.1.0
if(FUSEDOPS_CANN)
  return()
endif()

find_package(Threads REQUIRED)
if(FUSEDOPS_CLI OR FUSEDOPS_TESTS OR FUSEDOPS_ONLY_ASCSIM)
  fusedops_require(nlohmann_json 3.11 nlohmann/json 9cca280a4d0ccf0c08f47a99aa71d1b0e52f8d03) # 3.11.3
endif()
if(FUSEDOPS_ONLY_ASCSIM)
  return()
endif()

find_package(OpenMP REQUIRED COMPONENTS CXX)

foreach(part CONTRIB EXAMPLES INSTALL TESTS)
  set(HWY_ENABLE_${part} OFF)
endforeach()
fusedops_require(hwy 1.0.3 google/highway 2607d3b5b0113992fe84d3848859eae13b3b52c1) # 1.4.0
if(NOT TARGET hwy::hwy)
  add_library(hwy::hwy ALIAS hwy)
endif()

if(FUSEDOPS_CLI)
  fusedops_require(CLI11 2.1 CLIUtils/CLI11 37bb6edc5317e99af72ef48405e65d9ca5218861) # 2.6.2
endif()

if(FUSEDOPS_TESTS)
  fusedops_require(GTest 1.12 google/googletest 52eb8108c5bdec04579160ae17225d66034bd723) # 1.17.0
  fusedops_require(rapidcheck "" emil-e/rapidcheck ff6af6fc683159deb51c543b065eba14dfcf329b)
endif()
