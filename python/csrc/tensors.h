#pragma once

// Between PyTorch's tensors and the library's views. Failures are thrown as std::runtime_error.

#include <torch/csrc/stable/tensor.h>

#include <string_view>
#include <vector>

#include "fusedops/device.h"
#include "fusedops/status.h"
#include "fusedops/tensor.h"

namespace fusedops::python {

using torch::stable::Tensor;

void require(const Status& status);

/// `op` and `name` are for the refusal of a type that the library lacks.
ConstTensorView readable(std::string_view op, std::string_view name, const Tensor& tensor);
TensorView writable(std::string_view op, std::string_view name, const Tensor& tensor);

/// An argument of a call. The tensor is null if it was left out.
struct Named {
  std::string_view name;
  const Tensor* tensor;
};

struct Output {
  Tensor tensor;
  TensorView view;
};

/// One of PyTorch's devices.
struct Place {
  std::int32_t type;
  std::int32_t index;

  bool operator==(const Place&) const = default;
};

Place place_of(const Tensor& tensor);

/// A new contiguous tensor, from PyTorch's allocator.
Output allocate(std::string_view op, DType dtype, const Dims& shape, Place place);

/// That allocator reuses memory in the order of its stream, so this may end before the kernel.
class TorchWorkspace final : public Workspace {
 public:
  TorchWorkspace(std::string_view op, Place place) : op_(op), place_(place) {}

  void* allocate(std::size_t bytes) override;

 private:
  std::string_view op_;
  Place place_;
  std::vector<Output> buffers_;
};

}  // namespace fusedops::python
