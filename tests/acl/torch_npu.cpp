#include "torch_npu.h"

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

using mock_torch_npu::state;

mock_torch_npu::State& mock_torch_npu::state() {
  thread_local State current;
  return current;
}

namespace {
std::optional<std::vector<std::function<int()>>> held;
}

void mock_hold() { held.emplace(); }

int mock_drain() {
  int count = 0;
  for (const std::function<int()>& launch :
       std::exchange(held, {}).value_or(decltype(held)::value_type{})) {
    if (const int code = launch(); code != 0) return -code;
    ++count;
  }
  return count;
}

// NOLINTBEGIN(misc-use-internal-linkage): dlsym finds these.
#pragma GCC visibility push(default)

namespace c10_npu {
bool check_enqueue_need_use(void* stream) {
  return state().has_limits && std::exchange(state().noted, stream) != stream;
}
bool check_dequeue_need_use(void* stream) { return check_enqueue_need_use(stream); }
}  // namespace c10_npu

namespace at_npu::native {
struct OpCommand {
  static void RunOpApi(const std::string& name, std::function<int()> launch, bool sync);  // NOLINT
};

void OpCommand::RunOpApi(const std::string& name, std::function<int()> launch, bool sync) {
  if (held && !sync) return held->push_back(std::move(launch));
  if (const int code = launch(); code != 0) {
    throw std::runtime_error(name + " failed with " + std::to_string(code));
  }
}
}  // namespace at_npu::native

extern "C" int aclrtUseStreamResInCurrentThread(void* stream) {
  state().bound = stream;
  return state().bind_error;
}

#pragma GCC visibility pop
// NOLINTEND(misc-use-internal-linkage)
