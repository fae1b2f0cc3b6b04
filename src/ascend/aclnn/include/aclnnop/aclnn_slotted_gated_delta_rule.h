#pragma once
/* NOLINTBEGIN(modernize-*,performance-enum-size,readability-enum-*): this is C. */

/* The gated delta rule, for any number of tokens. q and k are [B, L, H, K], v and out [B, L, HV,
 * V], and g and beta [B, L, HV]; with offsets [B + 1], tokens are packed along one axis. With aLog
 * and dtBias [HV], g and beta are the inputs of their gates. The state [slots, HV, K, V] is updated
 * in place; for one that is stored as [V, K], give the transposed view. slots [B] and hasState [B]
 * say which slot a sequence has, and whether to read it. A negative slot is padding. Only the
 * device reads offsets, slots and hasState. */

#include "aclnn/aclnn_base.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* A scale of NAN means 1 / sqrt(K). */
aclnnStatus aclnnSlottedGatedDeltaRuleGetWorkspaceSize(
    const aclTensor* q, const aclTensor* k, const aclTensor* v, const aclTensor* g,
    const aclTensor* beta, const aclTensor* aLogOptional, const aclTensor* dtBiasOptional,
    const aclTensor* stateRefOptional, const aclTensor* offsetsOptional,
    const aclTensor* slotsOptional, const aclTensor* hasStateOptional, double scale, bool l2norm,
    const aclTensor* out, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnSlottedGatedDeltaRule(void* workspace, uint64_t workspaceSize,
                                       aclOpExecutor* executor, aclrtStream stream);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,performance-enum-size,readability-enum-*) */
