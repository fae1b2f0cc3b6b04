#pragma once

#include "core/backend.h"

namespace fusedops::npu {

/// Hands calls to aclnn, which does its own folding.
core::Runner backend(const core::Operator& op);

}  // namespace fusedops::npu
