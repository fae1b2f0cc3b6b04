#pragma once

#include <cstddef>

#include "aclnn/acl_meta.h"
#include "aclnn/call.h"

namespace fusedops::aclnn {

/// Reads a descriptor through acl's public functions. Its view must be in plain format, and within
/// its storage.
Status read_descriptor(Op op, std::size_t slot, const aclTensor* descriptor, TensorView& view);

}  // namespace fusedops::aclnn
