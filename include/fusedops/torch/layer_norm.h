#pragma once

// LayerNormFwd on ATen tensors. This header is compiled by its user, against their own PyTorch.

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "fusedops/ops.h"

namespace fusedops {

/// For one call. PyTorch's allocator reuses memory in the order of its stream, so this may end
/// before the kernel.
class AtenWorkspace final : public Workspace {
 public:
  explicit AtenWorkspace(at::Device device) : device_(device) {}

  void* allocate(std::size_t bytes) override {
    const at::TensorOptions options = at::TensorOptions(device_).dtype(at::kByte);
    return tensors_.emplace_back(at::empty({static_cast<std::int64_t>(bytes)}, options)).data_ptr();
  }

 private:
  at::Device device_;
  std::vector<at::Tensor> tensors_;
};

namespace detail {

inline TensorView view_of(const char* name, const at::Tensor& tensor, at::Device device) {
  TORCH_CHECK(tensor.defined(), "layer_norm_fwd: ", name, " is undefined; expected a tensor");
  TORCH_CHECK(tensor.device() == device, "layer_norm_fwd: ", name, " is on ", tensor.device(),
              "; expected ", device);
  const at::ScalarType type = tensor.scalar_type();
  TORCH_CHECK(type == at::kFloat || type == at::kHalf || type == at::kBFloat16,
              "layer_norm_fwd: ", name, " has type ", type,
              "; expected float32, float16 or bfloat16");
  TORCH_CHECK(!tensor.is_neg(), "layer_norm_fwd: ", name,
              " is a negated view; expected resolve_neg() of it");
  const DType narrow = type == at::kHalf ? DType::float16 : DType::bfloat16;
  return {tensor.data_ptr(),
          type == at::kFloat ? DType::float32 : narrow,
          {tensor.sizes().data(), tensor.sizes().size()},
          {tensor.strides().data(), tensor.strides().size()}};
}

}  // namespace detail

/// Returns a new `y` of the shape of `x`. The tensors must be in the memory of the context's
/// device. An undefined `bias` or `z` is left out. Throws `c10::Error`.
///
/// Where PyTorch queues work on the host, as torch_npu does, the context must have that queue.
inline at::Tensor layer_norm_fwd(const at::Tensor& x, const at::Tensor& weight,
                                 const std::optional<at::Tensor>& bias,
                                 const std::optional<at::Tensor>& z,
                                 const LayerNormOptions& options, Context context) {
  const at::Device device = x.device();
  LayerNormInputs in{detail::view_of("x", x, device), detail::view_of("weight", weight, device)};
  if (bias && bias->defined()) in.bias = detail::view_of("bias", *bias, device);
  if (z && z->defined()) in.z = detail::view_of("z", *z, device);
  AtenWorkspace workspace(device);  // For mean, rstd and packing.
  at::Tensor y = at::empty(x.sizes(), x.options());
  context.workspace = &workspace;
  const Status status = layer_norm_fwd(in, {detail::view_of("y", y, device)}, options, context);
  TORCH_CHECK(status.ok(), status.message());
  return y;
}

}  // namespace fusedops
