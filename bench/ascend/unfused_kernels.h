#pragma once

#include "ascend/op_kernel/tiling_data.h"

namespace fusedops::ascend {

using Address = std::uint8_t*;
/// In bfloat16, on the engine of the fused kernels. `silu` ignores its second input.
using UnfusedKernel = void(Address a, Address b, Address y, const GateTiling* tiling);

namespace arch22 {
UnfusedKernel silu_alone, mul_alone;
}
namespace arch35 {
UnfusedKernel silu_alone, mul_alone;
}

}  // namespace fusedops::ascend
