#pragma once

// The CPU back end.

#include "core/backend.h"

namespace fusedops::cpu {

Status run_binary(const core::BinaryProblem& problem, const Context& context);
Status run_layer_norm(const core::LayerNormProblem& problem, const Context& context);

inline constexpr core::Backend backend = core::folding_backend<run_binary, run_layer_norm>;

/// Highway's name for the target that the kernels run on.
const char* vector_target();

}  // namespace fusedops::cpu
