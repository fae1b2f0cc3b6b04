#pragma once

#include <optional>

#include "ascend/op_host/tiling.h"
#include "ascsim/ascsim.h"
#include "core/backend.h"

namespace fusedops::ascend {

/// Runs the Ascend kernels on ascsim, in the caller's own memory.
core::Runner simulated_backend(const core::Operator& op);

/// Runs a call that is checked and not empty, with these shares in place of tiling's own.
Status simulate(const core::Call& call, const Context& context, std::optional<Shares> shares);

/// For a device of the kind `sim`.
const ascsim::Chip& chip_of(Device device);

}  // namespace fusedops::ascend
