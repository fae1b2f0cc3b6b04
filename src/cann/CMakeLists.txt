# The custom-operator package, by CANN's own CMake functions.
set(src ${PROJECT_SOURCE_DIR}/src)
set(CMAKE_CXX_STANDARD 17)

npu_op_package(fusedops TYPE RUN CONFIG INSTALL_PATH ${CMAKE_BINARY_DIR})
npu_op_code_gen(SRC ${CMAKE_CURRENT_SOURCE_DIR}/op_defs.cpp PACKAGE fusedops OUT_DIR ${ASCEND_AUTOGEN_PATH})

# Each of the package's three libraries has its own copy of the checks.
file(GLOB checks ${src}/core/*.cpp)
list(APPEND checks ${src}/aclnn/call.cpp report.cpp)
file(GLOB tiling ${src}/ascend/op_host/*.cpp)
list(APPEND tiling ${src}/aclnn/tiling.cpp)
file(GLOB generated ${ASCEND_AUTOGEN_PATH}/aclnn_*.cpp)

npu_op_library(cust_opapi ACLNN ${checks} ${generated} ${src}/aclnn/descriptor.cpp
               ${src}/aclnn/entry_points.cpp platform.cpp)
npu_op_library(cust_optiling TILING ${checks} ${tiling} tiling.cpp)
npu_op_library(cust_op_proto GRAPH ${checks} ${ASCEND_AUTOGEN_PATH}/op_proto.cc inference.cpp)
foreach(library cust_opapi cust_optiling cust_op_proto)
  # CANN's libraries have the old string ABI, so fmt is compiled in.
  target_compile_definitions(${library} PRIVATE FMT_HEADER_ONLY)
  target_include_directories(
    ${library} PRIVATE ${PROJECT_SOURCE_DIR}/include ${src} ${src}/aclnn/include ${ASCEND_AUTOGEN_PATH}
                       $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
endforeach()

foreach(pair SiluMul:silu_mul MulNoNan:mul_no_nan LayerNormFwd:layer_norm_fwd)
  string(REPLACE ":" ";" pair ${pair})
  list(POP_FRONT pair name file)
  foreach(type Fusedops${name} Fusedops${name}Packed)
    npu_op_kernel_sources(kernels OP_TYPE ${type} KERNEL_DIR ./ KERNEL_FILE ${file}.cpp)
  endforeach()
endforeach()
npu_op_kernel_library(kernels SRC_BASE ${src}/ascend/op_kernel TILING_LIBRARY cust_optiling)

npu_op_package_add(fusedops LIBRARY cust_opapi cust_optiling cust_op_proto kernels)
# Programs include these with or without the folder.
file(GLOB headers ${src}/aclnn/include/aclnnop/*.h)
foreach(folder op_api/include op_api/include/aclnnop)
  npu_op_package_add(fusedops FILES ${headers} PACKAGE_PATH ${folder})
endforeach()
