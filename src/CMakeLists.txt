# The contract. It stays within C++17 and needs no back end, so that device toolkits can compile it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS core/*.cpp ops/*.cpp)
add_library(fusedops_core OBJECT ${sources})
set_target_properties(fusedops_core PROPERTIES CXX_STANDARD 17)
target_include_directories(fusedops_core PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(fusedops_core PUBLIC fmt::fmt)

file(GLOB kernels CONFIGURE_DEPENDS cpu/kernels/*.cpp)
file(GLOB sources CONFIGURE_DEPENDS cpu/*.cpp)
add_library(fusedops_cpu OBJECT ${kernels} ${sources})
target_link_libraries(fusedops_cpu PUBLIC fusedops_core hwy::hwy OpenMP::OpenMP_CXX Threads::Threads)
# Results must not depend on what the compiler chooses to fuse, and callers' memory has any type.
target_compile_options(fusedops_cpu PRIVATE -ffp-contract=off -fno-fast-math -fno-math-errno
                                            -fno-strict-aliasing)
if(FUSEDOPS_SANITIZE)
  # These checks pin every inlined temporary in memory, and the kernels then take minutes to compile.
  set_source_files_properties(
    ${kernels}
    PROPERTIES COMPILE_OPTIONS
               "-fno-sanitize-address-use-after-scope;-fno-sanitize=null,alignment,object-size,pointer-overflow")
endif()
# One target for each vector width: AVX3 (AVX-512), AVX2 and SSSE3, or NEON. The targets left out
# add no instruction that the kernels use, except SVE, whose vectors cannot be members of a struct.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  target_compile_definitions(
    fusedops_cpu PUBLIC HWY_WANT_SSSE3=1
                        "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSSE3|HWY_EMU128|HWY_SCALAR))")
else()
  target_compile_definitions(
    fusedops_cpu PUBLIC HWY_COMPILE_ONLY_STATIC
                        "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
endif()

add_subdirectory(ascend)
add_subdirectory(cuda)

set(FUSEDOPS_ACL_INCLUDES ${CMAKE_CURRENT_SOURCE_DIR}/ascend/runtime/include
                          ${CMAKE_CURRENT_SOURCE_DIR}/ascend/aclnn/include)

add_library(fusedops_ops OBJECT api/device.cpp api/dispatch.cpp api/ops.cpp ascend/client/client.cpp
                                ascend/client/package.cpp ascend/client/torch_npu.cpp)
target_include_directories(fusedops_ops PRIVATE ${FUSEDOPS_ACL_INCLUDES})
target_link_libraries(fusedops_ops PUBLIC fusedops_cpu fusedops_sim ${CMAKE_DL_LIBS})
target_compile_definitions(fusedops_ops PRIVATE FUSEDOPS_VERSION="${PROJECT_VERSION}")

# For this project's own programs, which also use internal headers.
add_library(fusedops_internal STATIC)
target_link_libraries(fusedops_internal PUBLIC fusedops_core fusedops_cpu fusedops_cuda fusedops_ops
                                               ${FUSEDOPS_ASCEND_OBJECTS})

add_subdirectory(ascend/runtime)

add_library(fusedops SHARED)
add_library(fusedops::fusedops ALIAS fusedops)
target_link_libraries(fusedops PRIVATE fusedops_core fusedops_cpu fusedops_cuda fusedops_ops
                                       ${FUSEDOPS_ASCEND_OBJECTS})
target_link_options(fusedops PRIVATE LINKER:--exclude-libs,ALL)
target_include_directories(fusedops PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(fusedops INTERFACE cxx_std_17)
set_target_properties(
  fusedops PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
                      INSTALL_RPATH_USE_LINK_PATH ON)
