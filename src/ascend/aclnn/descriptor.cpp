#include "ascend/aclnn/descriptor.h"

#include <cstdint>

#include "core/checks.h"
#include "core/shape.h"
#include "core/text.h"
#include "fusedops/device.h"

namespace fusedops::aclnn {
namespace {

bool read_dims(decltype(aclGetViewShape)* getter, const aclTensor* descriptor, Dims& dims) {
  std::int64_t* values = nullptr;
  std::uint64_t rank = 0;
  if (getter(descriptor, &values, &rank) != OK) return false;
  dims = {values, rank};
  delete[] values;
  return true;
}

}  // namespace

Status read_descriptor(const aclTensor* descriptor, Call& call, std::size_t slot) {
  const std::string_view op_name = call.op->name;
  const std::string_view name = call.op->tensors[slot].name;
  ConstTensorView view;
  aclDataType dtype{};
  aclFormat format{};
  Dims storage;
  std::int64_t offset = 0;
  void* base = nullptr;
  if (aclGetDataType(descriptor, &dtype) != OK || aclGetFormat(descriptor, &format) != OK ||
      aclGetViewOffset(descriptor, &offset) != OK || aclGetRawTensorAddr(descriptor, &base) != OK ||
      !read_dims(aclGetViewShape, descriptor, view.shape) ||
      !read_dims(aclGetViewStrides, descriptor, view.strides) ||
      !read_dims(aclGetStorageShape, descriptor, storage)) {
    return core::refuse(op_name, "{} cannot be read; expected a descriptor from aclCreateTensor",
                        name);
  }
  FUSEDOPS_TRY(read_dtype(call, slot, dtype));
  if (!is_plain_npu_format(format)) {
    return core::refuse(op_name, "{} has format {}; expected ACL_FORMAT_ND", name,
                        static_cast<int>(format));
  }
  view.data = base;
  view.dtype = call[slot].dtype;
  call.tensors[slot] = view;
  FUSEDOPS_TRY(core::check_view(op_name, {name, view}));
  if (core::is_empty(view.shape)) return {};

  const std::int64_t size = element_size(view.dtype);
  const std::int64_t reach = core::byte_span(view).value_or(0) / size;
  // A storage without a shape, as some callers give it, ends wherever the view does.
  const std::int64_t stored =
      storage.rank() == 0 ? INT64_MAX : core::element_count(storage).value_or(0);
  if (offset < 0 || stored < reach || offset > std::min(stored, INT64_MAX / size) - reach) {
    return core::refuse(op_name,
                        "{} has shape {}, strides {} and offset {}; expected a view within its "
                        "storage, of shape {}",
                        name, core::to_text(view.shape), core::to_text(view.strides), offset,
                        core::to_text(storage));
  }
  view.data = static_cast<std::byte*>(base) + offset * size;
  call.tensors[slot] = view;
  return {};
}

}  // namespace fusedops::aclnn
