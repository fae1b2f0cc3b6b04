#pragma once

// Quantising one row of prepared floats, or a slice of it.

#include <cstdint>

#include "fusedops/tensor.h"

namespace fusedops::cpu {

struct QuantKernels {
  /// `y *= smooth`
  void (*smooth)(float* y, const float* smooth, std::int64_t count);
  /// The bits of the greatest `abs(y)`. They order as the sizes do, with a NaN above all.
  std::int32_t (*peak)(const float* y, std::int64_t count);
  /// `q = y * factor`, rounded to nearest even. No product may round past the type's top.
  void (*round)(const float* y, std::int64_t count, float factor, void* q);
};

/// For floats that were prepared for an input of type `dtype`, on this machine's best target.
QuantKernels quant_kernels(DType dtype, DType quantised);

}  // namespace fusedops::cpu
