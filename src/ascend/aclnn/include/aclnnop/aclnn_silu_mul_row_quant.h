#pragma once
/* NOLINTBEGIN(modernize-*,performance-enum-size,readability-enum-*): this is C. */

/* Quantises silu(x) * other * smooth by the row: it is about q * scale, and scale is float32 [...,
 * 1]. dtype is 0 if q is int8, and 1 if it is float8_e4m3fn, which only the 950 has. */

#include "aclnn/aclnn_base.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

aclnnStatus aclnnSiluMulRowQuantGetWorkspaceSize(const aclTensor* x, const aclTensor* other,
                                                 const aclTensor* smoothOptional, int64_t dtype,
                                                 const aclTensor* q, const aclTensor* scale,
                                                 uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnSiluMulRowQuant(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                                 aclrtStream stream);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,performance-enum-size,readability-enum-*) */
