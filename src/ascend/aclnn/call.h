#pragma once

// Where aclnn and CANN ask more, or less, of a call than its contract does. The entry points check
// a call, and the CANN package's tiling makes it again from what CANN tells it.

#include <cstddef>

#include "core/call.h"

namespace fusedops::aclnn {

using core::Call;

/// For a call whose addresses CANN does not tell: aligned, and too far apart for views to overlap.
inline void* stand_in_address(std::size_t slot) {
  return reinterpret_cast<void*>((slot + 1) << 59U);  // NOLINT(performance-no-int-to-ptr)
}

/// Starts the tensor in `slot`, from a value of `aclDataType` or `ge::DataType`.
Status read_dtype(Call& call, std::size_t slot, int code);

/// The call that the contract would have, for one with the outputs that CANN's own operators allow.
Call as_contract(const Call& call);

/// The contract, and that the kernels can write the outputs where they are. CANN 9.0 and the betas
/// of 9.1 show tiling every tensor as dense.
Status check(const Call& given, bool tiling_sees_strides);

/// Whether the inputs must be made dense first.
bool needs_packing(const Call& call, bool tiling_sees_strides);

/// Checks the inputs alone, and gives the outputs' shapes. As in CANN's graphs, an extent of -1 is
/// not known yet, and the shape [-2] has an unknown rank; checks then wait for tiling.
Status infer_shapes(const Call& call, core::OutputShapes& shapes);

}  // namespace fusedops::aclnn
