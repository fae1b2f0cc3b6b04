#pragma once

// Quantising one row, or a slice of it.

#include <cstdint>

#include "cpu/cache.h"
#include "fusedops/tensor.h"

namespace fusedops::cpu {

/// A row's `y`: prepared floats, or without those `x * rstd * weight`. That gives the same bits,
/// and computing it for each pass costs less than floats that spill from L1.
struct Unquantised {
  const float* floats = nullptr;
  const void* x = nullptr;
  const float* weight = nullptr;
  float rstd = 0;
  Ahead ahead{};
};

struct QuantKernels {
  /// `y *= smooth`
  void (*smooth)(float* y, const float* smooth, std::int64_t count);
  /// The bits of the greatest `abs(y)`. They order as the sizes do, with a NaN above all.
  std::int32_t (*peak)(const Unquantised& y, std::int64_t count);
  /// `q = y * factor`, rounded to nearest even. No product may round past the type's top.
  void (*round)(const Unquantised& y, std::int64_t count, float factor, void* q);
};

/// For floats that were prepared for an input of type `dtype`, on this machine's best target.
QuantKernels quant_kernels(DType dtype, DType quantised);

}  // namespace fusedops::cpu
