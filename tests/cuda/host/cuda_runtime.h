#pragma once

// What src/cuda/ uses of CUDA, for a host compiler. Kernels run on the calling thread, in host
// memory, and have ended when their launch returns.

#include <cmath>
#include <cstdint>
#include <functional>

// NOLINTBEGIN(bugprone-reserved-identifier, performance-enum-size): CUDA fixes these.

#define __host__
#define __device__
#define __global__
#define __grid_constant__
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __shared__ static thread_local

struct dim3 {
  constexpr dim3(unsigned width = 1, unsigned height = 1) noexcept : x(width), y(height) {}
  unsigned x, y;
};

inline thread_local dim3 threadIdx, blockIdx, blockDim;

void __syncthreads();
int __any_sync(unsigned lanes, bool predicate);
double __shfl_xor_sync(unsigned lanes, double value, int other_lane);
inline float __shfl_xor_sync(unsigned lanes, float value, int other_lane) {
  return static_cast<float>(__shfl_xor_sync(lanes, double{value}, other_lane));
}

inline std::uint32_t __umulhi(std::uint32_t a, std::uint32_t b) {
  return std::uint64_t{a} * b >> 32U;
}
inline std::uint64_t __umul64hi(std::uint64_t a, std::uint64_t b) {
  return __uint128_t{a} * b >> 64U;
}
inline double rsqrt(double x) { return 1 / std::sqrt(x); }

enum cudaError_t {
  cudaSuccess,
  cudaErrorMemoryAllocation,
  cudaErrorInvalidConfiguration,
  cudaErrorStubLibrary,
  cudaErrorInsufficientDriver,
  cudaErrorNoDevice,
  cudaErrorNoKernelImageForDevice,
  cudaErrorIllegalAddress,
  cudaErrorCallRequiresNewerDriver,
  cudaErrorDevicesUnavailable,
  cudaErrorUnsupportedPtxVersion,
  cudaErrorSystemNotReady,
  cudaErrorSystemDriverMismatch,
  cudaErrorCompatNotSupportedOnDevice,
};
enum cudaDeviceAttr { cudaDevAttrMultiProcessorCount };
enum cudaLaunchAttributeID { cudaLaunchAttributeProgrammaticStreamSerialization };

// NOLINTEND(bugprone-reserved-identifier, performance-enum-size)

using cudaStream_t = struct HostStream*;

struct cudaFuncAttributes {
  int ptxVersion;
};

struct cudaLaunchAttribute {
  cudaLaunchAttributeID id;
  struct {
    int programmaticStreamSerializationAllowed;
  } val;
};

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  cudaStream_t stream;
  cudaLaunchAttribute* attrs;
  unsigned numAttrs;
};

namespace host_cuda {

/// The GPU that the back end sees. It asks for a GPU's properties again only if the ordinal
/// changes.
struct Gpu {
  int ordinal = 0;
  int multiprocessors = 2;  ///< So few that small tensors reach the kernels for large ones.
  int ptx_version = 90;
  cudaError_t lookup_error = cudaSuccess;
  cudaError_t launch_error = cudaSuccess;

  int launches = 0;
  std::int64_t packets_loaded = 0, packets_stored = 0;  ///< By 16-byte accesses.
  cudaLaunchConfig_t last_launch{};
};

inline thread_local Gpu gpu;

/// Runs `thread` once for each thread of the grid. Aborts if they disagree on a barrier or shuffle.
void run_grid(dim3 grid, dim3 block, const std::function<void()>& thread);

}  // namespace host_cuda

inline const char* cudaGetErrorName(cudaError_t /*error*/) { return "its name"; }
inline const char* cudaGetErrorString(cudaError_t /*error*/) { return "its text"; }

inline cudaError_t cudaGetDevice(int* ordinal) {
  *ordinal = host_cuda::gpu.ordinal;
  return host_cuda::gpu.lookup_error;
}

inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr /*which*/, int /*ordinal*/) {
  *value = host_cuda::gpu.multiprocessors;
  return cudaSuccess;
}

template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, Kernel* /*kernel*/) {
  attributes->ptxVersion = host_cuda::gpu.ptx_version;
  return cudaSuccess;
}

template <class Args>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Args),
                               const Args& args) {
  host_cuda::Gpu& gpu = host_cuda::gpu;
  if (gpu.launch_error != cudaSuccess) return gpu.launch_error;
  const unsigned threads = config->blockDim.x * config->blockDim.y;
  if (config->gridDim.x == 0 || threads == 0 || threads > 1024) {
    return cudaErrorInvalidConfiguration;
  }
  ++gpu.launches;
  gpu.last_launch = *config;
  host_cuda::run_grid(config->gridDim, config->blockDim, [&] { kernel(args); });
  return cudaSuccess;
}
