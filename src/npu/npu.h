#pragma once

// The device `npu`: checked calls that are not empty go through aclnn, which does its own folding.

#include "core/binary.h"
#include "fusedops/device.h"
#include "fusedops/layer_norm_args.h"

namespace fusedops::npu {

Status binary(core::BinaryOp op, const ConstTensorView& a, const ConstTensorView& b,
              const TensorView& out, const Context& context);

Status layer_norm(const LayerNormInputs& in, const LayerNormOutputs& out,
                  const LayerNormOptions& options, const Context& context);

}  // namespace fusedops::npu
