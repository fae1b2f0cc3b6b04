#pragma once

// The installed operator package, loaded at run time so that fusedops needs no CANN to build.

#include "acl/acl_rt.h"
#include "aclnnop/aclnn_layer_norm_fwd.h"
#include "aclnnop/aclnn_mul_no_nan.h"
#include "aclnnop/aclnn_silu_mul.h"
#include "fusedops/status.h"

namespace fusedops::npu {

using SecondPhase = decltype(&aclnnSiluMul);

struct BinaryOperator {
  decltype(&aclnnSiluMulGetWorkspaceSize) first;
  SecondPhase second;
};

struct Package {
  const char* (*recent_error)();
  decltype(&aclrtGetDevice) get_device;
  decltype(&aclCreateTensor) create_tensor;
  decltype(&aclDestroyTensor) destroy_tensor;
  decltype(&aclDestroyAclOpExecutor) destroy_executor;
  BinaryOperator silu_mul;
  BinaryOperator mul_no_nan;
  decltype(&aclnnLayerNormFwdV2GetWorkspaceSize) layer_norm_first;
  SecondPhase layer_norm_second;
};

/// Searches until it has once succeeded. `op` is for the message of a failure.
Status find_package(std::string_view op, const Package*& package);

}  // namespace fusedops::npu
