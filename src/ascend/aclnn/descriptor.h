#pragma once

#include <cstddef>

#include "aclnn/acl_meta.h"
#include "ascend/aclnn/call.h"

namespace fusedops::aclnn {

/// Reads a descriptor through acl's public functions. Its view must be in plain format, and within
/// its storage.
Status read_descriptor(const aclTensor* descriptor, Call& call, std::size_t slot);

}  // namespace fusedops::aclnn
