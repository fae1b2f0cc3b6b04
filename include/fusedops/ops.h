#pragma once

// The operators. All compute in float32 and round once, to nearest even. An output may be exactly
// an input; any other overlap is refused. Calls may come from several threads at once.

#include <optional>

#include "fusedops/device.h"
#include "fusedops/export.h"
#include "fusedops/layer_norm_args.h"
#include "fusedops/status.h"
#include "fusedops/tensor.h"

namespace fusedops {

/// `out = x * sigmoid(x) * other`, with NumPy broadcasting of both inputs.
FUSEDOPS_API Status silu_mul(const ConstTensorView& x, const ConstTensorView& other,
                             const TensorView& out, const Context& context = {});

/// `out = sigmoid(x) * other`, with NumPy broadcasting of both inputs.
FUSEDOPS_API Status sigmoid_mul(const ConstTensorView& x, const ConstTensorView& other,
                                const TensorView& out, const Context& context = {});

/// `out = x2 == 0 ? +0 : x1 * x2`, with NumPy broadcasting of both inputs.
FUSEDOPS_API Status mul_no_nan(const ConstTensorView& x1, const ConstTensorView& x2,
                               const TensorView& out, const Context& context = {});

/// Gated LayerNorm or RMSNorm over each group of the last axis:
///
///     g    = silu(z) or sigmoid(z); 1 without z
///     u    = norm_before_gate ? x : x * g
///     mean = is_rms_norm ? 0 : average(u)
///     rstd = 1 / sqrt(average((u - mean)^2) + eps)
///     y    = (u - mean) * rstd * (weight + weight_offset) + bias,  times g if norm_before_gate
FUSEDOPS_API Status layer_norm_fwd(const LayerNormInputs& inputs, const LayerNormOutputs& outputs,
                                   const LayerNormOptions& options = {},
                                   const Context& context = {});

/// The shape of an elementwise operator's output, or nothing if the two do not broadcast.
FUSEDOPS_API std::optional<Dims> broadcast_shape(const Dims& a, const Dims& b);

}  // namespace fusedops
