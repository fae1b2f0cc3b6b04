#pragma once

// The causal convolution of one token, over a tile of channels.

#include <array>
#include <cstdint>

#include "cpu/cache.h"
#include "cpu/kernels/rows.h"
#include "ops/conv/conv.h"

namespace fusedops::cpu {

struct ConvToken {
  std::int64_t taps;
  std::int64_t channels;
  std::array<const void*, ops::max_taps> x;  ///< For each tap, oldest first.
  Rows<const float> weight;                  ///< Prepared: a row for each tap.
  const float* bias;                         ///< Prepared.
  std::int64_t ahead;                        ///< Bytes from the newest input to one to prefetch.
  void* y;
  Stores stores;
};

struct ConvKernels {
  /// Makes prepared floats of a parameter that has the input's type, or float32.
  void (*prepare)(const void* from, DType dtype, std::int64_t count, float* to);
  void (*convolve)(const ConvToken& token);
};

/// For the best vector target of this machine.
ConvKernels conv_kernels(DType dtype, Activation activation);

}  // namespace fusedops::cpu
