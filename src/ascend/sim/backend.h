#pragma once

#include "core/backend.h"

namespace fusedops::ascend {

/// Runs the Ascend kernels on ascsim, in the caller's own memory.
extern const core::Backend simulated_backend;

}  // namespace fusedops::ascend
