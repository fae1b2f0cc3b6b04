#pragma once

// The installed operator package, loaded at run time so that fusedops needs no CANN to build.

#include "acl/acl_rt.h"
#include "aclnn/acl_meta.h"
#include "fusedops/status.h"

namespace fusedops::npu {

struct Package {
  const char* (*recent_error)();
  decltype(&aclrtGetDevice) get_device;
  decltype(&aclCreateTensor) create_tensor;
  decltype(&aclDestroyTensor) destroy_tensor;
  decltype(&aclDestroyAclOpExecutor) destroy_executor;
  void* library;  ///< For dlsym.
};

/// Searches until it has once succeeded. `op` is for the message of a failure.
Status find_package(std::string_view op, const Package*& package);

}  // namespace fusedops::npu
