#pragma once

#include <cstdint>
#include <optional>

#include "fusedops/tensor.h"

namespace fusedops {

enum class Gate : std::uint8_t { silu, sigmoid };

struct LayerNormInputs {
  ConstTensorView x;                      ///< `[..., n]`, seen as `m` rows.
  ConstTensorView weight;                 ///< `[n]`, of the type of `x` or float32.
  std::optional<ConstTensorView> bias{};  ///< `[n]`, of the type of `weight`.
  std::optional<ConstTensorView> z{};     ///< The gate's input: the shape and type of `x`.
};

/// The statistics are float32 `[groups * m]`, indexed `group * m + row`. Leave out those that you
/// do not need.
struct LayerNormOutputs {
  TensorView y;                      ///< The shape and type of `x`.
  std::optional<TensorView> mean{};  ///< For RMSNorm: left out, or of shape `[0]`.
  std::optional<TensorView> rstd{};
};

struct LayerNormOptions {
  double eps = 1e-6;             ///< Finite and not negative.
  std::int64_t group_size = -1;  ///< A divisor of `n`. 0 or less means `n`.
  bool norm_before_gate = true;
  bool is_rms_norm = false;
  Gate gate = Gate::silu;
  float weight_offset = 0;  ///< Finite. 1 gives the `(1 + weight)` norm of Qwen3.5 and Gemma.
};

}  // namespace fusedops
