#pragma once

// The arguments of the RMSNorm after a residual, and of the operators that quantise.

#include <optional>

#include "fusedops/tensor.h"

namespace fusedops {

struct RmsNormOptions {
  double eps = 1e-6;        ///< Finite and not negative.
  float weight_offset = 0;  ///< Finite. 1 gives the `(1 + weight)` norm of Qwen3.5 and Gemma.
};

/// A result that is quantised by the row: `y` is about `q * scale`.
struct Quantized {
  TensorView q;      ///< int8 or float8_e4m3fn, with the shape of `y`.
  TensorView scale;  ///< float32 `[..., 1]`: the row's greatest `abs(y)`, over 127 or 448.
};

struct RmsNormQuantInputs {
  ConstTensorView x;                          ///< `[..., n]`
  ConstTensorView weight;                     ///< `[n]`, of the type of `x` or float32.
  std::optional<ConstTensorView> residual{};  ///< The shape and type of `x`.
  std::optional<ConstTensorView> smooth{};    ///< `[n]`, of the type of `x` or float32.
};

}  // namespace fusedops
