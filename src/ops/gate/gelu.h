#pragma once

// Both forms of GELU are `x * sigmoid(x * P(x^2))`, so every device makes them from its SiLU.

#include <array>

namespace fusedops::ops {

/// P's coefficients, from the constant up. This one is the tanh form itself.
inline constexpr std::array<float, 2> gelu_tanh_terms{1.5957692F, 0.071354814F};

/// A minimax fit, whose sigmoid is within 2^-25 of the normal distribution. It takes an `x^2` of at
/// most `gelu_most_square`, where that has reached 0 or 1.
inline constexpr std::array<float, 7> gelu_erf_terms{
    1.5957699F,    0.07266617F,    -6.5189866e-05F, -0.00011061243F,
    7.929499e-06F, -2.645277e-07F, 3.5123777e-09F};
inline constexpr float gelu_most_square = 36;

}  // namespace fusedops::ops
