#pragma once

// What the launches of all operators share.

#include <cuda_runtime.h>

#include <cstdint>
#include <limits>

#include "cuda/kernels/types.cuh"
#include "cuda/launch.h"

namespace fusedops::cuda {

constexpr std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a - 1) / b + 1; }

/// Calls `function` with a value of the type that stores `dtype`.
template <class Function>
cudaError_t with_type(DType dtype, Function function) {
  switch (dtype) {
    case DType::float32: return function(float{});
    case DType::float16: return function(Float16{});
    case DType::bfloat16: return function(BFloat16{});
    default: core::no_code_for(dtype);
  }
}

template <class Args>
cudaError_t launch(void (*kernel)(Args), std::int64_t blocks, dim3 block, const Args& args,
                   const Queue& queue) {
  // This takes an output of 512 GiB, or 2^31 rows to quantise.
  if (blocks > std::numeric_limits<int>::max()) return cudaErrorInvalidConfiguration;
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(blocks));
  config.blockDim = block;
  config.stream = queue.stream;
  config.attrs = &early;
  config.numAttrs = queue.launches_early ? 1 : 0;
  return cudaLaunchKernelEx(&config, kernel, args);
}

}  // namespace fusedops::cuda
