#pragma once
/* NOLINTBEGIN(modernize-*,performance-enum-size,readability-enum-*): this is C. */

/* A causal convolution of each channel along the tokens. x and out are [B, L, C], or with offsets
 * [B + 1] packed as [tokens, C]. weight is [C, W], with its last tap on the newest token, and bias
 * [C]. The state [slots, S, C] holds each sequence's last S >= W - 1 inputs, and is updated in
 * place. slots [B] and hasState [B] say which slot a sequence has, and whether to read it. A
 * negative slot is padding. Only the device reads offsets, slots and hasState. */

#include "aclnn/aclnn_base.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define ACLNN_CONV_ACTIVATION_SILU 0
#define ACLNN_CONV_ACTIVATION_NONE 1

aclnnStatus aclnnSlottedCausalConv1dGetWorkspaceSize(
    const aclTensor* x, const aclTensor* weight, const aclTensor* biasOptional,
    const aclTensor* stateRefOptional, const aclTensor* offsetsOptional,
    const aclTensor* slotsOptional, const aclTensor* hasStateOptional, int64_t activation,
    const aclTensor* out, uint64_t* workspaceSize, aclOpExecutor** executor);
aclnnStatus aclnnSlottedCausalConv1d(void* workspace, uint64_t workspaceSize,
                                     aclOpExecutor* executor, aclrtStream stream);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,performance-enum-size,readability-enum-*) */
