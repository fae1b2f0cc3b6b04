#pragma once

// The operators' formulas in float64, and the error that the contract allows. Every back end is
// judged by these. The views must be readable by the host, and hold the inputs as they were before
// the call.

#include <string>

#include "fusedops/layer_norm_args.h"
#include "fusedops/tensor.h"

namespace fusedops::harness {

struct Verdict {
  /// The worst error as a share of what is allowed: above 1 fails.
  double error_share = 0;
  /// Empty, or what went wrong and where.
  std::string failure{};

  [[nodiscard]] bool ok() const { return failure.empty(); }
};

Verdict judge_silu_mul(const ConstTensorView& x, const ConstTensorView& other,
                       const ConstTensorView& y);

Verdict judge_mul_no_nan(const ConstTensorView& x1, const ConstTensorView& x2,
                         const ConstTensorView& y);

Verdict judge_layer_norm(const LayerNormInputs& in, const LayerNormOutputs& out,
                         const LayerNormOptions& options);

}  // namespace fusedops::harness
