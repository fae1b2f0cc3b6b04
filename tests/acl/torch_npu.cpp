#include "torch_npu.h"

#include <utility>

using mock_torch_npu::state;

mock_torch_npu::State& mock_torch_npu::state() {
  thread_local State current;
  return current;
}

// NOLINTBEGIN(misc-use-internal-linkage): dlsym finds these.
#pragma GCC visibility push(default)

namespace c10_npu {
bool check_enqueue_need_use(void* stream) {
  return state().has_limits && std::exchange(state().noted, stream) != stream;
}
}  // namespace c10_npu

extern "C" int aclrtUseStreamResInCurrentThread(void* stream) {
  state().bound = stream;
  return state().bind_error;
}

#pragma GCC visibility pop
// NOLINTEND(misc-use-internal-linkage)
