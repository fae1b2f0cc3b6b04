#pragma once

#include <cmath>
#include <cstdint>

#include "cuda/kernels/instructions.cuh"

namespace fusedops::cuda {

/// Bounds on the relative error, from those that CUDA documents for each instruction.
enum class Precision : std::uint8_t {
  half,     ///< 2^-17 at x = -87, where rounding x log2(e) costs most: for a 16-bit result.
  single,   ///< 2^-21: for the norm's float32 tolerance.
  product,  ///< 6 * 2^-24, which leaves room within 2^-21 to round one more product.
};

/// `numerator / (1 + exp(-x))`: silu(x) if the numerator is x, and sigmoid(x) if it is 1. It may be
/// zero below x = -87.3.
template <Precision precision>
__device__ float times_sigmoid(float numerator, float x) {
  constexpr float log2e = 1.44269504F;
  const float below = 1 + (precision == Precision::half ? approximate_exp2(x * -log2e) : expf(-x));
  return precision == Precision::product ? numerator / below
                                         : numerator * approximate_reciprocal(below);
}

}  // namespace fusedops::cuda
