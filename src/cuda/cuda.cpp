#include "cuda/cuda.h"

#include <fmt/core.h>

#include "core/checks.h"
#include "core/float_mode.h"
#include "cuda/launch.h"

namespace fusedops::cuda {
namespace {

struct Gpu {
  int ordinal = -1;
  Queue queue;
};

/// The calling thread's current GPU, as of its latest `check_device`.
thread_local Gpu current;

cudaError_t look_at_current_gpu() {
  Gpu gpu;
  cudaError_t error = cudaGetDevice(&gpu.ordinal);
  if (error != cudaSuccess || gpu.ordinal == current.ordinal) return error;
  cudaFuncAttributes kernel{};
  error = get_kernel_attributes(kernel);
  if (error != cudaSuccess) return error;
  gpu.queue.launches_early = kernel.ptxVersion >= 90;
  error = cudaDeviceGetAttribute(&gpu.queue.multiprocessors, cudaDevAttrMultiProcessorCount,
                                 gpu.ordinal);
  if (error == cudaSuccess) current = gpu;
  return error;
}

/// What would work instead, for an error that means there is no GPU to use; otherwise null.
const char* remedy_for(cudaError_t error) {
  switch (error) {
    case cudaErrorSystemDriverMismatch:
      return "an NVIDIA kernel module of the same version as the driver's libraries";
    case cudaErrorCompatNotSupportedOnDevice:
      return "a newer NVIDIA driver, since this GPU cannot use CUDA's compatibility package";
    case cudaErrorSystemNotReady: return "NVIDIA's daemons, such as the fabric manager, running";
    case cudaErrorUnsupportedPtxVersion:
    case cudaErrorCallRequiresNewerDriver:
    case cudaErrorInsufficientDriver:
    case cudaErrorStubLibrary: return "an NVIDIA driver as new as the CUDA toolkit of this build";
    case cudaErrorDevicesUnavailable:
      return "a GPU that no other process holds, in a compute mode that allows work";
    case cudaErrorNoDevice: return "an NVIDIA GPU that CUDA_VISIBLE_DEVICES does not hide";
    case cudaErrorNoKernelImageForDevice: return "a GPU among this build's CUDA architectures";
    default: return nullptr;
  }
}

Status to_status(std::string_view op, cudaError_t error) {
  if (error == cudaSuccess) return {};
  const std::string what =
      fmt::format("{} ({})", cudaGetErrorString(error), cudaGetErrorName(error));
  if (const char* remedy = remedy_for(error)) {
    return {StatusCode::unavailable,
            fmt::format("{}: device is cuda, but there is no usable GPU: {}; expected {}, or cpu",
                        op, what, remedy)};
  }
  return {error == cudaErrorMemoryAllocation ? StatusCode::out_of_memory : StatusCode::device_error,
          fmt::format("{}: CUDA failed: {}", op, what)};
}

Queue queue_of(const Context& context) {
  Queue queue = current.queue;
  queue.stream = static_cast<cudaStream_t>(context.stream);
  return queue;
}

Status run_gate(const core::Call& call, const Context& context) {
  return to_status(call.op->name, gate_launcher(*call.op)(ops::fold_gate(call), queue_of(context)));
}

Status run_norm(const core::Call& call, const Context& context) {
  const core::DefaultFloatMode mode;
  const ops::LayerNormProblem problem = ops::fold_norm(call);
  const auto launch = problem.quantises() ? launch_quant : launch_norm;
  return to_status(call.op->name, launch(problem, queue_of(context)));
}

}  // namespace

core::Runner backend(const core::Operator& op) {
  if (gate_launcher(op) != nullptr) return run_gate;
  if (ops::is_norm(op)) return run_norm;
  return nullptr;
}

Status check_device(std::string_view op, Device device) {
  FUSEDOPS_TRY(to_status(op, look_at_current_gpu()));
  if (device.index().value_or(current.ordinal) == current.ordinal) return {};
  return core::refuse(op,
                      "device is {}, but this thread's current GPU is cuda:{}; expected "
                      "cudaSetDevice first",
                      device.name(), current.ordinal);
}

}  // namespace fusedops::cuda
