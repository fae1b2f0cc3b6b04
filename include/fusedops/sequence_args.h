#pragma once

// The arguments of the two operators that carry a state from token to token.

#include <cstdint>
#include <optional>

#include "fusedops/tensor.h"

namespace fusedops {

/// Where each of a call's `B` sequences lies, and where its state does.
struct Sequences {
  /// `[slots, ...]`, read and updated in place. Without it, sequences start from zero.
  std::optional<TensorView> state{};
  /// `[B + 1]`, int32 or int64. With it, tokens are packed as `[tokens, ...]`, not `[B, L, ...]`.
  std::optional<ConstTensorView> offsets{};
  /// `[B]`, int32 or int64, by default 0 to `B - 1`. A negative slot is padding, and gives zeros.
  std::optional<ConstTensorView> slots{};
  /// `[B]`, bool, by default true. Where false, the slot counts as zero and is then written.
  std::optional<ConstTensorView> has_state{};
};

enum class Activation : std::uint8_t { silu, none };

/// The state is `[slots, S, C]` in the type of `x`: the last `S >= W - 1` inputs, newest last.
struct ConvInputs {
  ConstTensorView x;                      ///< `[B, L, C]`
  ConstTensorView weight;                 ///< `[C, W]`, of the type of `x` or float32.
  std::optional<ConstTensorView> bias{};  ///< `[C]`, likewise.
};

/// The state is `[slots, HV, K, V]`. It, and all but `k` and `v`, may also be float32.
struct DeltaRuleInputs {
  ConstTensorView q, k;     ///< `[B, L, H, K]`
  ConstTensorView v;        ///< `[B, L, HV, V]`
  ConstTensorView g, beta;  ///< `[B, L, HV]`
  /// `[HV]`, both or neither. With them, `g` and `beta` are the inputs of their gates.
  std::optional<ConstTensorView> A_log{}, dt_bias{};
};

struct DeltaRuleOptions {
  std::optional<float> scale{};  ///< By default `K^-0.5`.
  bool l2norm = true;            ///< Whether to give each `q` and `k` length 1 first.
};

}  // namespace fusedops
