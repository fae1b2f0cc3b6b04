#pragma once

#include <dlfcn.h>
#include <fmt/core.h>

#include <string_view>

#include "fusedops/status.h"

namespace fusedops::npu {

/// Null unless the process has loaded torch_npu. The search covers its dependencies, such as acl.
template <class Function>
Function* from_torch_npu(const char* name) {
  void* library = dlopen("libtorch_npu.so", RTLD_LAZY | RTLD_NOLOAD);
  return reinterpret_cast<Function*>(library == nullptr ? nullptr : dlsym(library, name));
}

/// Tiling counts the cores of whichever stream is bound to the thread. Under torch_npu this binds
/// `stream`, as its own operators do. Any other program binds its streams itself, as CANN asks.
inline Status bind_core_limit(std::string_view op, void* stream) {
  // c10_npu::check_enqueue_need_use notes the thread's stream, and says whether limits are in use
  // and the stream has changed. Binding without it would leave torch_npu's next call on our limit.
  static auto* const has_changed =
      from_torch_npu<bool(void*)>("_ZN7c10_npu22check_enqueue_need_useEPv");
  static auto* const bind = from_torch_npu<int(void*)>("aclrtUseStreamResInCurrentThread");
  if (has_changed == nullptr || bind == nullptr || !has_changed(stream)) return {};
  const int code = bind(stream);
  if (code == 0) return {};
  return {StatusCode::device_error,
          fmt::format("{}: could not bind the stream's core limit (acl error {})", op, code)};
}

}  // namespace fusedops::npu
