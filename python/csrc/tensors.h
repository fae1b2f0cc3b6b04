#pragma once

// Between PyTorch's tensors and the library's views. Failures are thrown as std::runtime_error.

#include <torch/csrc/stable/tensor.h>

#include <string_view>

#include "fusedops/status.h"
#include "fusedops/tensor.h"

namespace fusedops::python {

using torch::stable::Tensor;

void require(const Status& status);

/// `op` and `name` are for the refusal of a type that the library lacks.
ConstTensorView readable(std::string_view op, std::string_view name, const Tensor& tensor);
TensorView writable(std::string_view op, std::string_view name, const Tensor& tensor);

struct Output {
  Tensor tensor;
  TensorView view;
};

/// A new contiguous CPU tensor, from PyTorch's allocator.
Output allocate(std::string_view op, DType dtype, const Dims& shape);

}  // namespace fusedops::python
