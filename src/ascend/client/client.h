#pragma once

#include "core/backend.h"

namespace fusedops::npu {

/// Hands calls to aclnn, which does its own folding.
core::Runner backend(const core::Operator& op);

/// Whether the installed CANN can write a tensor that is not dense.
Status takes_strides(bool& answer);

}  // namespace fusedops::npu
