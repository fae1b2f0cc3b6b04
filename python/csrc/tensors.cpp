#include "tensors.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <utility>

#include "core/checks.h"
#include "core/shape.h"
#include "core/text.h"

namespace fusedops::python {
namespace {

std::int32_t torch_code(DType dtype) {
  switch (dtype) {
    case DType::float32: return aoti_torch_dtype_float32();
    case DType::float16: return aoti_torch_dtype_float16();
    case DType::bfloat16: return aoti_torch_dtype_bfloat16();
    case DType::float8_e4m3fn: return aoti_torch_dtype_float8_e4m3fn();
    case DType::int8: return aoti_torch_dtype_int8();
    case DType::int32: return aoti_torch_dtype_int32();
    case DType::int64: return aoti_torch_dtype_int64();
    case DType::boolean: return aoti_torch_dtype_bool();
  }
  core::no_code_for(dtype);
}

/// Python's name for a type that the library lacks.
std::string_view unsupported_name(std::int32_t code) {
  const std::array<std::pair<std::int32_t, std::string_view>, 5> names{{
      {aoti_torch_dtype_float64(), "float64"},
      {aoti_torch_dtype_int16(), "int16"},
      {aoti_torch_dtype_uint8(), "uint8"},
      {aoti_torch_dtype_complex64(), "complex64"},
      {aoti_torch_dtype_complex128(), "complex128"},
  }};
  for (const auto& [known, name] : names) {
    if (known == code) return name;
  }
  return torch::headeronly::toString(static_cast<torch::headeronly::ScalarType>(code));
}

Dims to_dims(torch::headeronly::IntHeaderOnlyArrayRef values) {
  return {values.data(), values.size()};
}

}  // namespace

void require(const Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

bool has_memory(const void* data, std::int64_t storage_offset, DType dtype) {
  return std::cmp_not_equal(std::bit_cast<std::uintptr_t>(data),
                            storage_offset * element_size(dtype));
}

void read(const Tensor& tensor, core::Call& call, std::size_t slot) {
  if (!tensor.defined()) {
    require(
        core::refuse(call.op->name, "{} is None; expected a tensor", call.op->tensors[slot].name));
  }
  std::int32_t code = 0;
  TORCH_ERROR_CODE_CHECK(aoti_torch_get_dtype(tensor.get(), &code));
  for (const core::TypeFacts& type : core::all_types) {
    if (torch_code(type.dtype) != code) continue;
    std::int64_t offset = 0;
    TORCH_ERROR_CODE_CHECK(aoti_torch_get_storage_offset(tensor.get(), &offset));
    const void* data = tensor.const_data_ptr();
    call.tensors[slot].emplace(has_memory(data, offset, type.dtype) ? data : nullptr, type.dtype,
                               to_dims(tensor.sizes()), to_dims(tensor.strides()));
    return;
  }
  require(core::refuse_type(call, slot, unsupported_name(code)));
}

std::string take_string(StringHandle handle) {
  const std::unique_ptr<StringOpaque, decltype(&torch_delete_string)> owner(handle,
                                                                            torch_delete_string);
  const char* text = nullptr;
  std::size_t length = 0;
  TORCH_ERROR_CODE_CHECK(torch_string_c_str(handle, &text));
  TORCH_ERROR_CODE_CHECK(torch_string_length(handle, &length));
  return {text, length};
}

std::string to_text(Place place) {
  if (place.type == aoti_torch_device_type_cuda()) return fmt::format("cuda:{}", place.index);
  return place.type == aoti_torch_device_type_cpu() ? "cpu" : "another kind of device";
}

Place place_of(const Tensor& tensor) {
  Place place{};
  TORCH_ERROR_CODE_CHECK(aoti_torch_get_device_type(tensor.get(), &place.type));
  TORCH_ERROR_CODE_CHECK(aoti_torch_get_device_index(tensor.get(), &place.index));
  return place;
}

Output allocate(std::string_view op, DType dtype, const Dims& shape, Place place) {
  TensorView view(nullptr, dtype, shape);
  AtenTensorHandle handle = nullptr;
  if (aoti_torch_empty_strided(static_cast<std::int64_t>(shape.rank()), shape.begin(),
                               view.strides.begin(), torch_code(dtype), place.type, place.index,
                               &handle) != AOTI_TORCH_SUCCESS) {
    throw std::runtime_error(fmt::format("{}: could not allocate a {} output of shape {}", op,
                                         core::to_text(dtype), core::to_text(shape)));
  }
  Tensor tensor(handle);
  view.data = tensor.mutable_data_ptr();
  if (place.type == aoti_torch_device_type_cpu()) ask_for_huge_pages(view);
  return {std::move(tensor), view};
}

void ask_for_huge_pages(const TensorView& view) {
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  std::size_t bytes = core::element_count(view.shape).value_or(0) * element_size(view.dtype);
  void* start = view.data;
  if (std::align(huge_page, 2 * huge_page, start, bytes) == nullptr) return;
  madvise(start, bytes / huge_page * huge_page, MADV_HUGEPAGE);  // Only advice, which may fail.
}

int torch_threads() {
  std::uint32_t threads = 0;
  TORCH_ERROR_CODE_CHECK(torch_get_num_threads(&threads));
  return static_cast<int>(threads);
}

Tensor copy_of(const Tensor& tensor) {
  AtenTensorHandle handle = nullptr;
  TORCH_ERROR_CODE_CHECK(aoti_torch_clone(tensor.get(), &handle));
  return Tensor(handle);
}

void assign(const Tensor& target, const Tensor& source) {
  TORCH_ERROR_CODE_CHECK(aoti_torch_copy_(target.get(), source.get(), 0));
}

}  // namespace fusedops::python
