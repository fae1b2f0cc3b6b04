#pragma once

/* out = x2 == 0 ? +0 : x1 * x2, with NumPy broadcasting. */

#include "aclnn/aclnn_base.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

aclnnStatus aclnnMulNoNanGetWorkspaceSize(const aclTensor* x1, const aclTensor* x2,
                                          const aclTensor* out, uint64_t* workspaceSize,
                                          aclOpExecutor** executor);
aclnnStatus aclnnMulNoNan(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                          aclrtStream stream);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
