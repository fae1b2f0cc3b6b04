#pragma once
/* NOLINTBEGIN(modernize-*,performance-enum-size,readability-enum-*): this is C. */

/* Gated LayerNorm or RMSNorm over each group of the last axis. mean and rstd are float32
 * [groups * rows]; for RMSNorm, mean has shape [0]. */

#include "aclnn/aclnn_base.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* The gate is silu. A float that is passed in the place of eps, as xLLM does, is read as that
 * float. Any other eps that narrows to 0 as a float means 1e-6. */
aclnnStatus aclnnLayerNormFwdGetWorkspaceSize(const aclTensor* x, const aclTensor* weight,
                                              const aclTensor* biasOptional,
                                              const aclTensor* zOptional, double eps,
                                              int64_t groupSize, bool normBeforeGate,
                                              bool isRmsNorm, const aclTensor* out,
                                              const aclTensor* mean, const aclTensor* rstd,
                                              uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnLayerNormFwd(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                              aclrtStream stream);

#define ACLNN_LAYER_NORM_GATE_SILU 0
#define ACLNN_LAYER_NORM_GATE_SIGMOID 1

/* The same with a choice of gate, and with weightOffset added to the weight. An eps of 0 is 0. */
aclnnStatus aclnnLayerNormFwdV2GetWorkspaceSize(
    const aclTensor* x, const aclTensor* weight, const aclTensor* biasOptional,
    const aclTensor* zOptional, double eps, int64_t groupSize, bool normBeforeGate, bool isRmsNorm,
    int64_t gate, double weightOffset, const aclTensor* out, const aclTensor* mean,
    const aclTensor* rstd, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnLayerNormFwdV2(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                                aclrtStream stream);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,performance-enum-size,readability-enum-*) */
