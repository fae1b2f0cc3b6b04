#pragma once

// The CPU back end.

#include "core/backend.h"
#include "ops/operators.h"

namespace fusedops::cpu {

core::Runner backend(const core::Operator& op);

Status run_gate(const ops::GateProblem& problem, const Context& context);
Status run_norm(const ops::LayerNormProblem& problem, const Context& context);
Status run_conv(const ops::ConvProblem& problem, const Context& context);
Status run_delta_rule(const ops::DeltaRuleProblem& problem, const Context& context);

/// Highway's name for the target that the kernels run on.
const char* vector_target();

}  // namespace fusedops::cpu
