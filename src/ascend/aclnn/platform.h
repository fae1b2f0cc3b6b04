#pragma once

// What the entry points need from what lies under them: fusedops-acl, or the CANN package.

#include <cstdint>

#include "ascend/aclnn/call.h"
#include "ascend/aclnn/signature.h"

namespace fusedops::aclnn {

/// Whether tiling sees strides.
bool passes_strides();

/// The first phase of a call that has passed its checks.
aclnnStatus plan(const char* function, const Call& call, const Descriptors& descriptors,
                 std::uint64_t* workspace_size, aclOpExecutor** executor);

/// The second phase.
aclnnStatus launch(const char* function, const core::Operator& op, void* workspace,
                   std::uint64_t workspace_size, aclOpExecutor* executor, aclrtStream stream);

}  // namespace fusedops::aclnn
