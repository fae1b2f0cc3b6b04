# fusedops-acl: the aclnn entry points, on a stand-in for CANN's runtime.

# CANN compiles these two as well.
add_library(fusedops_calls STATIC ../aclnn/call.cpp ../aclnn/tiling.cpp)
target_link_libraries(fusedops_calls PUBLIC fusedops_internal)
add_library(fusedops_aclnn OBJECT ../aclnn/descriptor.cpp ../aclnn/entry_points.cpp)
target_include_directories(fusedops_aclnn PUBLIC ${FUSEDOPS_ACL_INCLUDES})
target_link_libraries(fusedops_aclnn PUBLIC fusedops_calls)
set_target_properties(fusedops_calls fusedops_aclnn PROPERTIES CXX_STANDARD 17)

add_library(fusedops-acl SHARED device.cpp errors.cpp executors.cpp memory.cpp streams.cpp tensors.cpp)
add_library(fusedops::fusedops-acl ALIAS fusedops-acl)
target_link_libraries(fusedops-acl PRIVATE fusedops_aclnn)
target_include_directories(fusedops-acl PUBLIC "$<BUILD_INTERFACE:${FUSEDOPS_ACL_INCLUDES}>")
# Its calls to its own functions must not go to a real CANN that is loaded beside it.
target_link_options(fusedops-acl PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic-functions)
set_target_properties(fusedops-acl PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

# A folder for ASCEND_CUSTOM_OPP_PATH, for programs that find their operators with dlopen.
set(op_api ${CMAKE_CURRENT_BINARY_DIR}/fusedops-acl/op_api/lib)
file(MAKE_DIRECTORY ${op_api})
file(CREATE_LINK ../../../libfusedops-acl.so ${op_api}/libcust_opapi.so SYMBOLIC)
