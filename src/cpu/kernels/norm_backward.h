#pragma once

// The gradients of LayerNormFwd for one group.

#include <cstdint>

#include "cpu/kernels/norm.h"

namespace fusedops::cpu {

/// Floats are prepared, as `prepared_padding` describes.
struct BackwardGroup {
  std::int64_t width = 0;
  GateOrder gate_order = GateOrder::none;
  Gate gate = Gate::silu;
  bool centred = false;
  float mean = 0;
  float rstd = 0;
  const void* dy = nullptr;
  const void* x = nullptr;
  const void* z = nullptr;
  const float* weight = nullptr;
  const float* bias = nullptr;
  void* dx = nullptr;  ///< This and `dz` are null if they are not wanted.
  void* dz = nullptr;
  float* dweight = nullptr;  ///< This and `dbias` are added to.
  float* dbias = nullptr;
  float* unit = nullptr;  ///< This and `dunit` are scratch.
  float* dunit = nullptr;
};

struct BackwardKernels {
  void (*differentiate)(const BackwardGroup& group);
  /// Adds prepared floats to `total`, which has the natural order, and zeroes them.
  void (*drain)(float* prepared, std::int64_t count, double* total);
};

/// The kernels for the best vector target of this machine.
BackwardKernels backward_kernels(DType dtype);

}  // namespace fusedops::cpu
