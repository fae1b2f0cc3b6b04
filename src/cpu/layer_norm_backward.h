#pragma once

// The gradients of LayerNormFwd, for training in PyTorch.

#include "fusedops/device.h"
#include "fusedops/layer_norm_args.h"

namespace fusedops::cpu {

/// A forward call that was checked and not empty, with its statistics. Tensors have the shape
/// `[m, n]` or `[n]`, and a last stride of 1.
struct NormBackward {
  LayerNormInputs in;
  LayerNormOptions options;
  const float* mean = nullptr;
  const float* rstd = nullptr;
  ConstTensorView dy;
  void* dx = nullptr;  ///< This and `dz` are dense and of the type of `x`, or null.
  void* dz = nullptr;
  float* dweight = nullptr;
  float* dbias = nullptr;
};

/// Throws `std::bad_alloc` if there is no room for about 32 bytes a column on each thread.
void run_layer_norm_backward(const NormBackward& problem, const Context& context);

}  // namespace fusedops::cpu
