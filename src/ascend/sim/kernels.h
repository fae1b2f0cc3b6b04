#pragma once

// The kernels' entry points. The build gives each its architecture's number, since CANN wants one
// name for both.

#include <cstdint>

#include "ops/gate/gate.h"

namespace fusedops::ascend {

using Address = std::uint8_t*;
using GateKernel = void(Address a, Address b, Address y, Address workspace, Address tiling);
using NormKernel = void(Address x, Address weight, Address bias, Address z, Address y, Address mean,
                        Address rstd, Address workspace, Address tiling);

extern "C" {
#define FUSEDOPS_DECLARE(name, Name) GateKernel name##_2201, name##_3510;
FUSEDOPS_GATES(FUSEDOPS_DECLARE)
#undef FUSEDOPS_DECLARE
NormKernel layer_norm_fwd_2201, layer_norm_fwd_3510;
}

}  // namespace fusedops::ascend
