#include "on_cuda.h"

#include <dlfcn.h>

#include <stdexcept>

namespace fusedops::python {
namespace {

template <class Function>
Function* from_torch_cuda(const char* name) {
  void* library = dlopen("libtorch_cuda.so", RTLD_LAZY | RTLD_NOLOAD);
  void* found = library == nullptr ? nullptr : dlsym(library, name);
  if (found == nullptr) throw std::runtime_error("fusedops: PyTorch's CUDA library is not loaded");
  return reinterpret_cast<Function*>(found);
}

/// Part of the stable ABI. Linking to it would keep this library from loading with a PyTorch that
/// has no CUDA.
struct CudaShim {
  using Getter = AOTITorchError(std::int32_t index, void** handle);
  using Deleter = AOTITorchError(void* handle);

  Getter* create_guard = from_torch_cuda<Getter>("aoti_torch_create_cuda_guard");
  Deleter* delete_guard = from_torch_cuda<Deleter>("aoti_torch_delete_cuda_guard");
  Getter* get_stream = from_torch_cuda<Getter>("aoti_torch_get_current_cuda_stream");
};

const CudaShim& shim() {
  static const CudaShim found;
  return found;
}

}  // namespace

OnCuda::OnCuda(Place place) : index_(place.index), guard_(nullptr, shim().delete_guard) {
  void* guard = nullptr;
  TORCH_ERROR_CODE_CHECK(shim().create_guard(index_, &guard));
  guard_.reset(guard);
}

Context OnCuda::context() const {
  Context context{.device = Device::cuda()};
  TORCH_ERROR_CODE_CHECK(shim().get_stream(index_, &context.stream));
  return context;
}

}  // namespace fusedops::python
