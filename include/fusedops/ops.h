#pragma once

// The operators. All compute in float32 and round once, to nearest even. The output of a gate or
// a norm may be exactly an input; any other overlap is refused. Calls may come from several threads
// at once.

#include <optional>

#include "fusedops/device.h"
#include "fusedops/export.h"
#include "fusedops/gate_args.h"
#include "fusedops/layer_norm_args.h"
#include "fusedops/rms_norm_args.h"
#include "fusedops/sequence_args.h"
#include "fusedops/status.h"
#include "fusedops/tensor.h"

namespace fusedops {

/// `out = x * sigmoid(x) * other`, with NumPy broadcasting of both inputs.
FUSEDOPS_API Status silu_mul(const ConstTensorView& x, const ConstTensorView& other,
                             const TensorView& out, const Context& context = {});

/// `out = sigmoid(x) * other`, with NumPy broadcasting of both inputs.
FUSEDOPS_API Status sigmoid_mul(const ConstTensorView& x, const ConstTensorView& other,
                                const TensorView& out, const Context& context = {});

/// `out = gelu(x) * other`, with NumPy broadcasting of both inputs.
FUSEDOPS_API Status gelu_mul(const ConstTensorView& x, const ConstTensorView& other,
                             const TensorView& out, GeluApproximation approximate = {},
                             const Context& context = {});

/// `out = G * sigmoid(alpha * G) * (U + bias)`, where `G` is `min(x, limit)` and `U` is `other`
/// clamped to `+-limit`, with NumPy broadcasting of both inputs.
FUSEDOPS_API Status clipped_silu_mul(const ConstTensorView& x, const ConstTensorView& other,
                                     const TensorView& out, const ClippedSiluOptions& options,
                                     const Context& context = {});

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

/// `sum_out = x + residual`, and `out` is the RMSNorm of that, with the bits that `layer_norm_fwd`
/// would give. All but `weight` have one shape and type. Engines write `x` and `residual` in place.
FUSEDOPS_API Status add_rms_norm(const ConstTensorView& x, const ConstTensorView& residual,
                                 const ConstTensorView& weight, const TensorView& out,
                                 const TensorView& sum_out, const RmsNormOptions& options = {},
                                 const Context& context = {});

/// Quantises `silu(x) * other * smooth`. The first two broadcast, and `smooth` is `[n]`.
FUSEDOPS_API Status silu_mul_quant(const ConstTensorView& x, const ConstTensorView& other,
                                   const Quantized& out,
                                   const std::optional<ConstTensorView>& smooth = {},
                                   const Context& context = {});

/// Quantises the RMSNorm of `x`, times `smooth`. With a residual it is the norm of
/// `sum_out = x + residual`, which must then be given, and may be either of the two.
FUSEDOPS_API Status rms_norm_quant(const RmsNormQuantInputs& inputs, const Quantized& out,
                                   const std::optional<TensorView>& sum_out = {},
                                   const RmsNormOptions& options = {}, const Context& context = {});

/// A causal convolution of each channel, on any device but CUDA. `out` has the shape and type of
/// `x`.
///
///     out[t, c] = activation(bias[c] + sum over j of weight[c, j] * x[t - (W - 1) + j, c])
FUSEDOPS_API Status causal_conv1d(const ConvInputs& inputs, const TensorView& out,
                                  const Sequences& sequences = {},
                                  Activation activation = Activation::silu,
                                  const Context& context = {});

/// The gated delta rule, on any device but CUDA. `out` has the shape and type of `v`, and may be
/// exactly `v`. For each token, and value head `j` with key head `j / (HV / H)`:
///
///     with A_log:  g = -exp(A_log) * softplus(g + dt_bias);  beta = sigmoid(beta)
///     S = exp(g) * S;  d = beta * (v - S^T k);  S += k d^T;  out = scale * S^T q
FUSEDOPS_API Status gated_delta_rule(const DeltaRuleInputs& inputs, const TensorView& out,
                                     const Sequences& sequences = {},
                                     const DeltaRuleOptions& options = {},
                                     const Context& context = {});

/// The shape of an elementwise operator's output, or nothing if the two do not broadcast.
FUSEDOPS_API std::optional<Dims> broadcast_shape(const Dims& a, const Dims& b);

}  // namespace fusedops
