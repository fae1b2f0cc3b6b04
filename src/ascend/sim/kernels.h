#pragma once

// The kernels' entry points. The build gives each its architecture's number, since CANN wants one
// name for both.

#include <cstdint>

namespace fusedops::ascend {

using Address = std::uint8_t*;
using BinaryKernel = void(Address a, Address b, Address y, Address workspace, Address tiling);
using NormKernel = void(Address x, Address weight, Address bias, Address z, Address y, Address mean,
                        Address rstd, Address workspace, Address tiling);

extern "C" {
BinaryKernel silu_mul_2201, silu_mul_3510, mul_no_nan_2201, mul_no_nan_3510;
NormKernel layer_norm_fwd_2201, layer_norm_fwd_3510;
}

}  // namespace fusedops::ascend
