#include "fusedops/ops.h"

#include "core/binary.h"
#include "core/checks.h"
#include "core/layer_norm.h"
#include "core/shape.h"
#include "ops/backends.h"

namespace fusedops {
namespace {

Status binary(core::BinaryOp op, const ConstTensorView& a, const ConstTensorView& b,
              const TensorView& out, const Context& context) {
  const core::Backend* backend = nullptr;
  FUSEDOPS_TRY(ops::find_backend(core::names_of(op).op, context, backend));
  FUSEDOPS_TRY(core::check_binary(op, a, b, out));
  if (core::is_empty(out.shape)) return {};
  return backend->binary(op, a, b, out, context);
}

}  // namespace

Status silu_mul(const ConstTensorView& x, const ConstTensorView& other, const TensorView& out,
                const Context& context) {
  return binary(core::BinaryOp::silu_mul, x, other, out, context);
}

Status mul_no_nan(const ConstTensorView& x1, const ConstTensorView& x2, const TensorView& out,
                  const Context& context) {
  return binary(core::BinaryOp::mul_no_nan, x1, x2, out, context);
}

Status layer_norm_fwd(const LayerNormInputs& inputs, const LayerNormOutputs& outputs,
                      const LayerNormOptions& options, const Context& context) {
  const core::Backend* backend = nullptr;
  FUSEDOPS_TRY(ops::find_backend(core::layer_norm_name, context, backend));
  FUSEDOPS_TRY(core::check_layer_norm(inputs, outputs, options));
  if (core::is_empty(inputs.x.shape)) return {};
  return backend->layer_norm(inputs, outputs, options, context);
}

std::optional<Dims> broadcast_shape(const Dims& a, const Dims& b) { return core::broadcast(a, b); }

}  // namespace fusedops
