#pragma once

#include "core/backend.h"

namespace fusedops::npu {

/// Hands calls to aclnn, which does its own folding.
extern const core::Backend backend;

}  // namespace fusedops::npu
