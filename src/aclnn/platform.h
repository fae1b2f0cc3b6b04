#pragma once

// What the entry points need from what lies under them: fusedops-acl, or the CANN package.

#include <array>
#include <cstdint>

#include "aclnn/acl_meta.h"
#include "aclnn/call.h"

namespace fusedops::aclnn {

using Descriptors = std::array<const aclTensor*, max_tensors>;

/// For `Call::tiling_sees_strides`.
bool passes_strides();

/// The first phase of a call that has passed its checks.
aclnnStatus plan(const char* function, const Call& call, const Descriptors& descriptors,
                 std::uint64_t* workspace_size, aclOpExecutor** executor);

/// The second phase.
aclnnStatus launch(const char* function, Op op, void* workspace, std::uint64_t workspace_size,
                   aclOpExecutor* executor, aclrtStream stream);

}  // namespace fusedops::aclnn
