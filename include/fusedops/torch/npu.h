#pragma once

// For inference engines on torch_npu. This header is compiled by its user, against their own.

#include <c10/core/DeviceGuard.h>
#include <torch_npu/csrc/core/npu/NPUFormat.h>
#include <torch_npu/csrc/core/npu/NPUStream.h>
#include <torch_npu/csrc/framework/OpCommand.h>

#include "fusedops/torch/layer_norm.h"

namespace fusedops {

/// For any operator: torch_npu's current stream, by way of its task queue, which is not drained.
/// A call whose inputs must be packed needs a `workspace`, such as an `AtenWorkspace`.
inline Context torch_npu_context(Workspace* workspace = nullptr) {
  struct TaskQueue final : HostQueue {
    void submit(const char* name, std::function<int()> launch) override {
      at_npu::native::OpCommand::RunOpApi(name, std::move(launch));
    }
  };
  static TaskQueue queue;
  Context context{Device::npu(), c10_npu::getCurrentNPUStream().stream(/*need_empty=*/false)};
  context.workspace = workspace;
  context.queue = &queue;
  return context;
}

/// Returns a new `y` of the shape of `x`, through aclnn on the current stream. Throws `c10::Error`.
inline at::Tensor layer_norm_fwd_aclnn(const at::Tensor& x, const at::Tensor& weight,
                                       const std::optional<at::Tensor>& bias, double eps,
                                       const std::optional<at::Tensor>& z, std::int64_t group_size,
                                       bool norm_before_gate, bool is_rms_norm) {
  TORCH_CHECK(x.is_privateuseone(), "layer_norm_fwd_aclnn: x is on ", x.device(),
              "; expected an NPU");
  for (const at::Tensor& tensor : {x, weight, bias.value_or(x), z.value_or(x)}) {
    if (!tensor.defined() || !tensor.is_privateuseone()) continue;
    const std::int64_t format = at_npu::native::get_npu_format(tensor);
    TORCH_CHECK(is_plain_npu_format(format), "layer_norm_fwd_aclnn: a tensor has NPU format ",
                format, "; expected ND");
  }
  const c10::DeviceGuard guard(x.device());
  return layer_norm_fwd(x, weight, bias, z, {eps, group_size, norm_before_gate, is_rms_norm},
                        torch_npu_context());
}

}  // namespace fusedops
