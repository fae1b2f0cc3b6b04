#pragma once
/* NOLINTBEGIN(modernize-*,performance-enum-size,readability-enum-*): this is C. */

/* out = G * sigmoid(alpha * G) * (U + bias), where G is min(x, limit) and U is other clamped to
 * +-limit, with broadcasting of both inputs. */

#include "aclnn/aclnn_base.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

aclnnStatus aclnnClippedSiluGateMulGetWorkspaceSize(const aclTensor* x, const aclTensor* other,
                                                    double limit, double alpha, double bias,
                                                    const aclTensor* out, uint64_t* workspaceSize,
                                                    aclOpExecutor** executor);
aclnnStatus aclnnClippedSiluGateMul(void* workspace, uint64_t workspaceSize,
                                    aclOpExecutor* executor, aclrtStream stream);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,performance-enum-size,readability-enum-*) */
