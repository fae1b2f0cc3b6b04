// Descriptors keep what they are given. It is the operators that judge it.

#include <algorithm>
#include <vector>

#include "aclnn/opdev/op_errno.h"
#include "ascend/runtime/handles.h"
#include "ascend/runtime/runtime.h"
#include "fusedops/tensor.h"

namespace fusedops::acl {
namespace {

using Extents = std::vector<std::int64_t>;

struct Descriptor {
  Extents shape;
  Extents strides;
  Extents storage_shape;
  std::int64_t offset;
  aclDataType dtype;
  aclFormat format;
  void* storage;
};

Handles<Descriptor>& descriptors() {
  return lasting<Handles<Descriptor>>("tensor", ACLNN_ERR_PARAM_INVALID);
}

Extents read_extents(const std::int64_t* values, std::uint64_t count, std::string_view name) {
  constexpr std::uint64_t most = 25;  // CANN's limit.
  if (count > most) {
    throw Error(ACLNN_ERR_PARAM_INVALID, "{} has {} entries; expected at most {}", name, count,
                most);
  }
  if (count == 0) return {};
  return {not_null(values, name), values + count};
}

Extents dense_strides(const Extents& shape) {
  Extents strides(shape.size());
  std::ranges::copy(contiguous_strides(shape), strides.begin());
  return strides;
}

template <class Value>
aclnnStatus get(const char* function, const aclTensor* tensor, Value Descriptor::* member,
                Value* value) {
  return c_call(function, [&] {
    Value& result = *not_null(value, "the result", ACLNN_ERR_PARAM_NULLPTR);
    result = *descriptors().get(not_null(tensor, "tensor", ACLNN_ERR_PARAM_NULLPTR)).*member;
  });
}

aclnnStatus get(const char* function, const aclTensor* tensor, Extents Descriptor::* member,
                std::int64_t** values, std::uint64_t* count) {
  Extents extents;
  if (const aclnnStatus status = get(function, tensor, member, &extents); status != OK) {
    return status;
  }
  return c_call(function, [&] {
    std::int64_t*& result = *not_null(values, "the result", ACLNN_ERR_PARAM_NULLPTR);
    *not_null(count, "the count", ACLNN_ERR_PARAM_NULLPTR) = extents.size();
    result = new std::int64_t[extents.size()];
    std::ranges::copy(extents, result);
  });
}

}  // namespace

void set_storage(const aclTensor* tensor, void* storage) {
  descriptors().get(tensor)->storage = storage;
}

}  // namespace fusedops::acl

using namespace fusedops::acl;

aclTensor* aclCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType,
                           const int64_t* stride, int64_t offset, aclFormat format,
                           const int64_t* storageDims, uint64_t storageDimsNum, void* tensorData) {
  void* handle = nullptr;
  c_call(__func__, [&] {
    const Extents shape = read_extents(viewDims, viewDimsNum, "viewDims");
    handle = descriptors().add(std::make_shared<Descriptor>(Descriptor{
        shape,
        stride == nullptr ? dense_strides(shape) : read_extents(stride, viewDimsNum, "stride"),
        read_extents(storageDims, storageDimsNum, "storageDims"), offset, dataType, format,
        tensorData}));
  });
  return static_cast<aclTensor*>(handle);
}

aclnnStatus aclDestroyTensor(const aclTensor* tensor) {
  return c_call(__func__, [&] {
    if (tensor != nullptr) descriptors().remove(tensor);
  });
}

aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** viewDims, uint64_t* viewDimsNum) {
  return get(__func__, tensor, &Descriptor::shape, viewDims, viewDimsNum);
}

aclnnStatus aclGetViewStrides(const aclTensor* tensor, int64_t** stridesValue,
                              uint64_t* stridesNum) {
  return get(__func__, tensor, &Descriptor::strides, stridesValue, stridesNum);
}

aclnnStatus aclGetStorageShape(const aclTensor* tensor, int64_t** storageDims,
                               uint64_t* storageDimsNum) {
  return get(__func__, tensor, &Descriptor::storage_shape, storageDims, storageDimsNum);
}

aclnnStatus aclGetViewOffset(const aclTensor* tensor, int64_t* offset) {
  return get(__func__, tensor, &Descriptor::offset, offset);
}

aclnnStatus aclGetFormat(const aclTensor* tensor, aclFormat* format) {
  return get(__func__, tensor, &Descriptor::format, format);
}

aclnnStatus aclGetDataType(const aclTensor* tensor, aclDataType* dataType) {
  return get(__func__, tensor, &Descriptor::dtype, dataType);
}

aclnnStatus aclGetRawTensorAddr(const aclTensor* tensor, void** addr) {
  return get(__func__, tensor, &Descriptor::storage, addr);
}
