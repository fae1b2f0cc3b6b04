#pragma once

#include "ascsim/ascsim.h"
#include "core/backend.h"

namespace fusedops::ascend {

/// Runs the Ascend kernels on ascsim, in the caller's own memory.
core::Runner simulated_backend(const core::Operator& op);

/// For a device of the kind `sim`.
const ascsim::Chip& chip_of(Device device);

}  // namespace fusedops::ascend
