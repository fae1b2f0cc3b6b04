#pragma once

#include "core/binary.h"
#include "core/layer_norm.h"
#include "fusedops/device.h"
#include "fusedops/status.h"

namespace fusedops::core {

/// What a kind of device implements. Calls arrive checked and not empty.
struct Backend {
  Status (*binary)(BinaryOp, const ConstTensorView& a, const ConstTensorView& b,
                   const TensorView& out, const Context&);
  Status (*layer_norm)(const LayerNormInputs&, const LayerNormOutputs&, const LayerNormOptions&,
                       const Context&);
};

/// The back end of kernels that take folded problems.
template <Status (*binary)(const BinaryProblem&, const Context&),
          Status (*layer_norm)(const LayerNormProblem&, const Context&)>
inline constexpr Backend folding_backend{
    [](BinaryOp op, const ConstTensorView& a, const ConstTensorView& b, const TensorView& out,
       const Context& context) { return binary(fold_binary(op, a, b, out), context); },
    [](const LayerNormInputs& in, const LayerNormOutputs& out, const LayerNormOptions& options,
       const Context& context) { return layer_norm(fold_layer_norm(in, out, options), context); }};

}  // namespace fusedops::core
