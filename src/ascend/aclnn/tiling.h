#pragma once

// What the CANN package's tiling function does, without CANN's types.

#include <cstdint>

#include "ascend/aclnn/call.h"
#include "ascend/op_host/tiling.h"

namespace fusedops::aclnn {

/// From the UB that CANN reports, which on 2201 includes what its own functions take as scratch.
ascend::Chip chip_of(int arch, int vector_cores, std::uint64_t reported_ub_bytes);

/// Checks the call, and tiles it. A graph can bring any call here, not only one that the entry
/// points have passed.
Status tile(const Call& call, const ascend::Chip& chip, ascend::Plan& tiling);

}  // namespace fusedops::aclnn
