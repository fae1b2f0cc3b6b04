#pragma once

namespace fusedops::aclnn {

/// Leaves a message for `aclGetRecentErrMsg`. fusedops-acl and the CANN package each define it.
void report(const char* function, const char* message) noexcept;

}  // namespace fusedops::aclnn
