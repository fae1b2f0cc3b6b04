#pragma once

/* out = x * sigmoid(x) * other, with NumPy broadcasting. */

#include "aclnn/aclnn_base.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

aclnnStatus aclnnSiluMulGetWorkspaceSize(const aclTensor* x, const aclTensor* other,
                                         const aclTensor* out, uint64_t* workspaceSize,
                                         aclOpExecutor** executor);
aclnnStatus aclnnSiluMul(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                         aclrtStream stream);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
