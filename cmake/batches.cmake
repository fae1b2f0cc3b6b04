# These targets' files share heavy headers, so compiling them together is several times faster.
# Their file-local names must be unique. Highway's and nvcc's files must stay alone.
set(batched
    ascsim_objects ascsim_runner ascsim_tests_2201 ascsim_tests_3510
    fusedops_aclnn fusedops-acl fusedops_calls fusedops_cli fusedops_kernels_2201
    fusedops_kernels_3510 fusedops_ops fusedops_tests fusedops_tiling fusedops_torch host_code)
foreach(target ${batched})
  if(TARGET ${target})
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${FUSEDOPS_BATCHES} UNITY_BUILD_BATCH_SIZE 16)
  endif()
endforeach()
