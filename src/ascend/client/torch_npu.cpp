#include "ascend/client/torch_npu.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <string>
#include <utility>

namespace fusedops::npu {
namespace {

/// Null unless the process has loaded torch_npu. The search covers its dependencies, such as acl.
template <class Function>
Function* from_torch_npu(const char* name) {
  void* library = dlopen("libtorch_npu.so", RTLD_LAZY | RTLD_NOLOAD);
  return reinterpret_cast<Function*>(library == nullptr ? nullptr : dlsym(library, name));
}

class TaskQueue final : public HostQueue {
 public:
  [[nodiscard]] bool exists() const { return run_op_api_ != nullptr; }

  void submit(const char* name, std::function<int()> launch) override {
    run_op_api_(name, std::move(launch), /*sync=*/false);
  }

 private:
  /// at_npu::native::OpCommand::RunOpApi. The name spells its argument types, and their ABI.
  using RunOpApi = void(const std::string& name, std::function<int()> launch, bool sync);
  RunOpApi* run_op_api_ = from_torch_npu<RunOpApi>(
      "_ZN6at_npu6native9OpCommand8RunOpApiERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
      "St8functionIFivEEb");
};

}  // namespace

int bind_core_limit(Phase phase, void* stream) {
  // c10_npu's two checks note the thread's stream, and say whether limits are in use and the stream
  // has changed. Binding without them would leave torch_npu's next call on our limit.
  static auto* const enqueue =
      from_torch_npu<bool(void*)>("_ZN7c10_npu22check_enqueue_need_useEPv");
  static auto* const dequeue =
      from_torch_npu<bool(void*)>("_ZN7c10_npu22check_dequeue_need_useEPv");
  static auto* const bind = from_torch_npu<int(void*)>("aclrtUseStreamResInCurrentThread");
  auto* const has_changed = phase == Phase::first ? enqueue : dequeue;
  return has_changed != nullptr && bind != nullptr && has_changed(stream) ? bind(stream) : 0;
}

Status find_task_queue(std::string_view op, HostQueue*& queue) {
  static TaskQueue found;
  queue = &found;
  if (found.exists()) return {};
  return {StatusCode::unavailable,
          fmt::format("{}: the process has no libtorch_npu.so with OpCommand::RunOpApi; expected "
                      "torch_npu 2.10 or later, built with the C++11 ABI as its wheels are",
                      op)};
}

}  // namespace fusedops::npu
