# The custom-operator package, by CANN's own CMake functions.
set(src ${PROJECT_SOURCE_DIR}/src)
set(CMAKE_CXX_STANDARD 17)

npu_op_package(fusedops TYPE RUN CONFIG INSTALL_PATH ${CMAKE_BINARY_DIR})
npu_op_code_gen(SRC ${CMAKE_CURRENT_SOURCE_DIR}/op_defs.cpp PACKAGE fusedops OUT_DIR ${ASCEND_AUTOGEN_PATH})

# Each of the package's three libraries has its own copy of the checks.
file(GLOB checks ${src}/core/*.cpp ${src}/ops/*/*.cpp)
list(APPEND checks ${src}/ascend/aclnn/call.cpp report.cpp)
file(GLOB_RECURSE tiling ${src}/ascend/op_host/*.cpp)
list(APPEND tiling ${src}/ascend/aclnn/tiling.cpp)
file(GLOB generated ${ASCEND_AUTOGEN_PATH}/aclnn_*.cpp)
file(GLOB includes ${ASCEND_AUTOGEN_PATH}/aclnn_*.h)
list(TRANSFORM includes REPLACE ".+" "#include \"\\0\"\n")
file(WRITE ${ASCEND_AUTOGEN_PATH}/generated_functions.h ${includes})

npu_op_library(cust_opapi ACLNN ${checks} ${generated} ${src}/ascend/aclnn/descriptor.cpp
               ${src}/ascend/aclnn/entry_points.cpp platform.cpp)
npu_op_library(cust_optiling TILING ${checks} ${tiling} tiling.cpp)
npu_op_library(cust_op_proto GRAPH ${checks} ${ASCEND_AUTOGEN_PATH}/op_proto.cc inference.cpp)
foreach(library cust_opapi cust_optiling cust_op_proto)
  # CANN's libraries have the old string ABI, so fmt is compiled in.
  target_compile_definitions(${library} PRIVATE FMT_HEADER_ONLY)
  target_include_directories(
    ${library} PRIVATE ${PROJECT_SOURCE_DIR}/include ${src} ${src}/ascend/aclnn/include ${ASCEND_AUTOGEN_PATH}
                       $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
endforeach()

# Each line of op_defs.cpp that defines an operator names its type and its kernel.
file(STRINGS op_defs.cpp definitions REGEX "^FUSEDOPS_DEFINE")
foreach(definition IN LISTS definitions)
  string(REGEX MATCH "\\(([A-Za-z0-9]+), [a-z_]+, \"([a-z0-9_]+)\"" _ "${definition}")
  set(name ${CMAKE_MATCH_1})
  set(file ${CMAKE_MATCH_2})
  foreach(type Fusedops${name} Fusedops${name}Packed)
    npu_op_kernel_sources(kernels OP_TYPE ${type} KERNEL_DIR ./ KERNEL_FILE ${file}.cpp)
  endforeach()
endforeach()
npu_op_kernel_library(kernels SRC_BASE ${src}/ascend/op_kernel TILING_LIBRARY cust_optiling)

npu_op_package_add(fusedops LIBRARY cust_opapi cust_optiling cust_op_proto kernels)
# Programs include these with or without the folder.
file(GLOB headers ${src}/ascend/aclnn/include/aclnnop/*.h)
foreach(folder op_api/include op_api/include/aclnnop)
  npu_op_package_add(fusedops FILES ${headers} PACKAGE_PATH ${folder})
endforeach()
