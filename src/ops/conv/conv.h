#pragma once

// The causal convolution: a few taps for each channel, along the tokens.

#include "ops/sequences/sequences.h"

namespace fusedops::ops {

inline constexpr std::int64_t max_taps = 8;

core::ShapeRule shapes_of_conv;

inline constexpr core::Operator causal_conv1d{
    "causal_conv1d",
    core::Family::conv,
    "activation(bias + sum of weight * the last W tokens of x), for each channel",
    {{"x", core::Role::input, {core::floats}},
     {"weight", core::Role::input, core::like("x", {DType::float32})},
     {"bias", core::Role::optional, core::like("x", {DType::float32})},
     {"state", core::Role::state, core::like("x")},
     offsets_parameter,
     slots_parameter,
     has_state_parameter,
     {"out", core::Role::output, core::like("x")}},
    {{"activation", std::int64_t{0}, "Applied to each sum", true, {"silu", "none"}}},
    shapes_of_conv};

/// Its slots.
namespace conv {
enum Slot : std::uint8_t { x, weight, bias, state, offsets, slots, has_state, out };
}

/// A call that is checked. Tokens are `as_batch`.
struct ConvProblem {
  ConstTensorView x, weight;
  std::optional<ConstTensorView> bias;
  ConstTensorView out;
  Sequences sequences;
  Activation activation;
};

ConvProblem fold_conv(const core::Call& call);

}  // namespace fusedops::ops
