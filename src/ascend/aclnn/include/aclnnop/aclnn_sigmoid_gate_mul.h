#pragma once

/* out = sigmoid(x) * other, with NumPy broadcasting. Other packages have an aclnnSigmoidMul with
 * the inputs the other way round, which that name would shadow. */

#include "aclnn/aclnn_base.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

aclnnStatus aclnnSigmoidGateMulGetWorkspaceSize(const aclTensor* x, const aclTensor* other,
                                                const aclTensor* out, uint64_t* workspaceSize,
                                                aclOpExecutor** executor);
aclnnStatus aclnnSigmoidGateMul(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                                aclrtStream stream);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
