#pragma once

// Between the back end's entry and the files that nvcc compiles.

#include <cuda_runtime.h>

#include "ops/gate/gate.h"
#include "ops/norm/norm.h"

namespace fusedops::cuda {

/// A stream of the current GPU, and what launches need to know of that GPU.
struct Queue {
  cudaStream_t stream = nullptr;
  int multiprocessors = 0;
  /// Whether the kernels that it runs were compiled to wait in `await_earlier_kernels`.
  bool launches_early = false;
};

/// The attributes of one of the kernels. All are compiled for the same architectures.
cudaError_t get_kernel_attributes(cudaFuncAttributes& attributes);

using GateLauncher = cudaError_t (*)(const ops::GateProblem& problem, const Queue& queue);
/// Null if there is no such kernel.
GateLauncher gate_launcher(const core::Operator& op);

cudaError_t launch_norm(const ops::LayerNormProblem& problem, const Queue& queue);
/// For a problem that quantises.
cudaError_t launch_quant(const ops::LayerNormProblem& problem, const Queue& queue);

}  // namespace fusedops::cuda
