#include "fusedops/ops.h"

#include "api/dispatch.h"
#include "core/shape.h"
#include "ops/operators.h"

namespace fusedops {

Status silu_mul(const ConstTensorView& x, const ConstTensorView& other, const TensorView& out,
                const Context& context) {
  return api::run(core::Call(ops::silu_mul, {x, other, out}), context);
}

Status sigmoid_mul(const ConstTensorView& x, const ConstTensorView& other, const TensorView& out,
                   const Context& context) {
  return api::run(core::Call(ops::sigmoid_mul, {x, other, out}), context);
}

Status mul_no_nan(const ConstTensorView& x1, const ConstTensorView& x2, const TensorView& out,
                  const Context& context) {
  return api::run(core::Call(ops::mul_no_nan, {x1, x2, out}), context);
}

Status layer_norm_fwd(const LayerNormInputs& inputs, const LayerNormOutputs& outputs,
                      const LayerNormOptions& options, const Context& context) {
  return api::run(ops::norm_call(inputs, outputs, options), context);
}

std::optional<Dims> broadcast_shape(const Dims& a, const Dims& b) { return core::broadcast(a, b); }

}  // namespace fusedops
