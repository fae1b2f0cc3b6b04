#pragma once

// Between PyTorch's tensors and the library's views. Failures are thrown as std::runtime_error.

#include <torch/csrc/stable/tensor.h>

#include <memory>
#include <string_view>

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

int torch_threads();

Tensor copy_of(const Tensor& tensor);
void assign(const Tensor& target, const Tensor& source);

/// Takes over the handle. PyTorch 2.10's own conversion to std::string leaks on every call.
template <class Value>
Value parse(StringHandle name, Status (*parser)(std::string_view, Value&)) {
  const std::unique_ptr<StringOpaque, decltype(&torch_delete_string)> owner(name,
                                                                            torch_delete_string);
  const char* text = nullptr;
  std::size_t length = 0;
  TORCH_ERROR_CODE_CHECK(torch_string_c_str(name, &text));
  TORCH_ERROR_CODE_CHECK(torch_string_length(name, &length));
  Value value{};
  require(parser({text, length}, value));
  return value;
}

}  // namespace fusedops::python
