#include "fusedops/ops.h"

#include "api/dispatch.h"
#include "core/shape.h"
#include "ops/operators.h"

namespace fusedops {
namespace {

/// The option that the type of `q` stands for. The checks refuse any other type.
std::int64_t choice_of(const Quantized& out) { return out.q.dtype == DType::float8_e4m3fn ? 1 : 0; }

}  // namespace

Status silu_mul(const ConstTensorView& x, const ConstTensorView& other, const TensorView& out,
                const Context& context) {
  return api::run(core::Call(ops::silu_mul, {x, other, out}), context);
}

Status sigmoid_mul(const ConstTensorView& x, const ConstTensorView& other, const TensorView& out,
                   const Context& context) {
  return api::run(core::Call(ops::sigmoid_mul, {x, other, out}), context);
}

Status gelu_mul(const ConstTensorView& x, const ConstTensorView& other, const TensorView& out,
                GeluApproximation approximate, const Context& context) {
  core::Call call(ops::gelu_mul, {x, other, out});
  call.options[0] = static_cast<std::int64_t>(approximate);
  return api::run(call, context);
}

Status clipped_silu_mul(const ConstTensorView& x, const ConstTensorView& other,
                        const TensorView& out, const ClippedSiluOptions& options,
                        const Context& context) {
  core::Call call(ops::clipped_silu_mul, {x, other, out});
  call.options = {options.limit, options.alpha, options.bias};
  return api::run(call, context);
}

Status mul_no_nan(const ConstTensorView& x1, const ConstTensorView& x2, const TensorView& out,
                  const Context& context) {
  return api::run(core::Call(ops::mul_no_nan, {x1, x2, out}), context);
}

Status layer_norm_fwd(const LayerNormInputs& inputs, const LayerNormOutputs& outputs,
                      const LayerNormOptions& options, const Context& context) {
  return api::run(ops::norm_call(inputs, outputs, options), context);
}

Status add_rms_norm(const ConstTensorView& x, const ConstTensorView& residual,
                    const ConstTensorView& weight, const TensorView& out, const TensorView& sum_out,
                    const RmsNormOptions& options, const Context& context) {
  core::Call call(ops::add_rms_norm, {x, residual, weight, out, sum_out});
  call.options = {options.eps, options.weight_offset};
  return api::run(call, context);
}

Status silu_mul_quant(const ConstTensorView& x, const ConstTensorView& other, const Quantized& out,
                      const std::optional<ConstTensorView>& smooth, const Context& context) {
  core::Call call(ops::silu_mul_quant, {x, other, smooth, out.q, out.scale});
  call.options = {choice_of(out)};
  return api::run(call, context);
}

Status rms_norm_quant(const RmsNormQuantInputs& inputs, const Quantized& out,
                      const std::optional<TensorView>& sum_out, const RmsNormOptions& options,
                      const Context& context) {
  const auto& [x, weight, residual, smooth] = inputs;
  if (residual && !sum_out) {
    return core::refuse(ops::rms_norm_quant.name,
                        "sum_out is missing; expected a tensor, as there is a residual");
  }
  core::Call call(ops::rms_norm_quant, {x, weight, residual, smooth, out.q, out.scale,
                                        sum_out.value_or(TensorView{nullptr, x.dtype, {0}})});
  call.options = {options.eps, options.weight_offset, choice_of(out)};
  return api::run(call, context);
}

Status causal_conv1d(const ConvInputs& inputs, const TensorView& out, const Sequences& sequences,
                     Activation activation, const Context& context) {
  core::Call call(ops::causal_conv1d, {inputs.x, inputs.weight, inputs.bias});
  ops::set_sequences(call, sequences);
  call.tensors[ops::conv::out].emplace(out);
  call.options[0] = static_cast<std::int64_t>(activation);
  return api::run(call, context);
}

Status gated_delta_rule(const DeltaRuleInputs& inputs, const TensorView& out,
                        const Sequences& sequences, const DeltaRuleOptions& options,
                        const Context& context) {
  const auto& [q, k, v, g, beta, a_log, dt_bias] = inputs;
  core::Call call(ops::gated_delta_rule, {q, k, v, g, beta, a_log, dt_bias});
  ops::set_sequences(call, sequences);
  call.tensors[ops::delta_rule::out].emplace(out);
  FUSEDOPS_TRY(core::set_optional(call, 0, options.scale));
  call.options[1] = options.l2norm;
  return api::run(call, context);
}

std::optional<Dims> broadcast_shape(const Dims& a, const Dims& b) { return core::broadcast(a, b); }

}  // namespace fusedops
