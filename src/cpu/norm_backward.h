#pragma once

// The gradients of LayerNormFwd, for training in PyTorch.

#include "core/call.h"
#include "fusedops/device.h"

namespace fusedops::cpu {

struct NormGradients {
  void* dx = nullptr;  ///< This and `dz` are dense and of the type of `x`, or null.
  void* dz = nullptr;
  float* dweight = nullptr;
  float* dbias = nullptr;
};

/// `call` is the forward call with its statistics, and with the gradient of `out` in that one's
/// place. It must not be empty, its `x` must have two axes, and every last stride must be 1.
Status check_norm_backward(const core::Call& call);

/// Throws `std::bad_alloc` if there is no room for about 32 bytes a column on each thread.
void run_norm_backward(const core::Call& call, const NormGradients& gradients,
                       const Context& context);

}  // namespace fusedops::cpu
