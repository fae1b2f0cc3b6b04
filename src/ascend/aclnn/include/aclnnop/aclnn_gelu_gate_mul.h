#pragma once
/* NOLINTBEGIN(modernize-*,performance-enum-size,readability-enum-*): this is C. */

/* out = gelu(x) * other, with broadcasting of both inputs. */

#include "aclnn/aclnn_base.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define ACLNN_GELU_APPROXIMATE_NONE 0
#define ACLNN_GELU_APPROXIMATE_TANH 1

aclnnStatus aclnnGeluGateMulGetWorkspaceSize(const aclTensor* x, const aclTensor* other,
                                             int64_t approximate, const aclTensor* out,
                                             uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnGeluGateMul(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                             aclrtStream stream);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,performance-enum-size,readability-enum-*) */
