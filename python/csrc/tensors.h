#pragma once

// Between PyTorch's tensors and the library's views. Failures are thrown as std::runtime_error.

#include <torch/csrc/stable/tensor.h>

#include <string>
#include <string_view>

#include "core/call.h"
#include "fusedops/device.h"
#include "fusedops/status.h"
#include "fusedops/tensor.h"

namespace fusedops::python {

using torch::stable::Tensor;

void require(const Status& status);

/// False for a view of freed storage, or of the zeros that autograd leaves unallocated: PyTorch
/// adds the view's offset to a null pointer.
bool has_memory(const void* data, std::int64_t storage_offset, DType dtype);

/// Gives the call a view of the tensor.
void read(const Tensor& tensor, core::Call& call, std::size_t slot);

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
std::string to_text(Place place);

/// A new contiguous tensor, from PyTorch's allocator.
Output allocate(std::string_view op, DType dtype, const Dims& shape, Place place);

/// For a new tensor in host memory. It is fresh from the system if it is large, and faulting it in
/// 4 KiB at a time takes several times as long as any of the kernels.
void ask_for_huge_pages(const TensorView& view);

int torch_threads();

Tensor copy_of(const Tensor& tensor);
void assign(const Tensor& target, const Tensor& source);

/// Takes over the handle. PyTorch 2.10's own conversion to std::string leaks on every call.
std::string take_string(StringHandle handle);

}  // namespace fusedops::python
