#include "on_cuda.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <stdexcept>
#include <string>

#include "core/checks.h"

namespace fusedops::python {
namespace {

std::string to_text(Place place) {
  if (place.type == aoti_torch_device_type_cuda()) return fmt::format("cuda:{}", place.index);
  return place.type == aoti_torch_device_type_cpu() ? "cpu" : "another kind of device";
}

std::int32_t common_index(std::string_view op, std::initializer_list<Named> tensors) {
  const Named& first = *tensors.begin();
  const Place place = place_of(*first.tensor);
  for (const auto& [name, tensor] : tensors) {
    if (tensor == nullptr || place_of(*tensor) == place) continue;
    require(core::refuse(op, "{} is on {} and {} on {}; expected one device", first.name,
                         to_text(place), name, to_text(place_of(*tensor))));
  }
  return place.index;
}

using GetStream = AOTITorchError(std::int32_t index, void** stream);

/// Linking to it would keep this library from loading with a PyTorch that has no CUDA.
GetStream* find_get_stream() {
  void* library = dlopen("libtorch_cuda.so", RTLD_LAZY | RTLD_NOLOAD);
  void* found = library == nullptr ? nullptr : dlsym(library, "aoti_torch_get_current_cuda_stream");
  if (found == nullptr) throw std::runtime_error("fusedops: PyTorch's CUDA library is not loaded");
  return reinterpret_cast<GetStream*>(found);
}

}  // namespace

OnCuda::OnCuda(std::string_view op, std::initializer_list<Named> tensors)
    : index_(common_index(op, tensors)), guard_(index_) {}

Context OnCuda::context() const {
  static GetStream* const get_stream = find_get_stream();
  Context context{.device = Device::cuda()};
  TORCH_ERROR_CODE_CHECK(get_stream(index_, &context.stream));
  return context;
}

}  // namespace fusedops::python
