// An executor is a checked call with its own copy of the views, so it outlives the descriptors.

#include "aclnn/opdev/op_errno.h"
#include "api/dispatch.h"
#include "ascend/aclnn/platform.h"
#include "ascend/runtime/handles.h"
#include "ascend/runtime/runtime.h"
#include "ascend/sim/backend.h"
#include "core/checks.h"
#include "core/shape.h"
#include "core/workspace.h"

namespace fusedops::acl {
namespace {

using aclnn::Call;

struct Executor {
  Call call;
  std::array<std::int64_t, core::max_tensors> offsets{};  // Of each view in its storage.
  Device device{};
  std::uint64_t workspace_size = 0;
  bool is_repeatable = false;
};

Handles<Executor>& executors() {
  return lasting<Handles<Executor>>("executor", ACLNN_ERR_PARAM_INVALID);
}

std::shared_ptr<Executor> executor_of(aclOpExecutor* handle) {
  return executors().get(not_null(handle, "executor", ACLNN_ERR_INNER_NULLPTR));
}

void require(const Status& status) {
  if (status.ok()) return;
  const bool is_refusal = status.code() == StatusCode::invalid_argument;
  throw Error(is_refusal ? ACLNN_ERR_PARAM_INVALID : ACLNN_ERR_RUNTIME_ERROR, "{}",
              status.message());
}

/// From the storage's start, since an offset can lead out of one allocation and into another.
void check_memory(const Executor& executor) {
  const Call& call = executor.call;
  for (std::size_t slot = 0; slot < core::max_tensors; ++slot) {
    if (!call.tensors[slot] || core::is_empty(call[slot].shape)) continue;
    const TensorView view = call.writable(slot);
    const std::int64_t before = executor.offsets[slot] * element_size(view.dtype);
    check_range(call.op->tensors[slot].name, static_cast<std::byte*>(view.data) - before,
                before + core::byte_span(view).value_or(0), ACLNN_ERR_PARAM_INVALID);
  }
}

/// CANN packs such inputs in the workspace. Asking for as much shows a caller who forgets it.
std::uint64_t workspace_for(const Call& call) {
  if (!aclnn::needs_packing(call, true)) return 0;
  std::uint64_t bytes = 0;
  for (std::size_t slot = 0; slot < call.op->inputs; ++slot) {
    if (!call.tensors[slot] || call.op->tensors[slot].is_written()) continue;
    if (core::is_dense(call[slot])) continue;
    bytes += core::element_count(call[slot].shape).value_or(0) * element_size(call[slot].dtype);
  }
  return bytes;
}

void check_workspace(const Executor& executor, const void* start) {
  check_range("workspace", not_null(start, "workspace", ACLNN_ERR_PARAM_NULLPTR),
              executor.workspace_size, ACLNN_ERR_PARAM_INVALID);
  const ConstTensorView workspace = core::view_of_workspace(start, executor.workspace_size);
  const Call& call = executor.call;
  for (std::size_t slot = 0; slot < call.op->tensors.size(); ++slot) {
    if (!call.tensors[slot]) continue;
    require(core::check_apart(call.op->name, {"workspace", workspace}, call.argument(slot)));
  }
}

void run(const Executor& executor) {
  check_memory(executor);
  // The tensors may have been moved since the first phase checked them.
  require(api::run(aclnn::as_contract(executor.call), {.device = executor.device}));
}

enum class Among : std::uint8_t { all, inputs, outputs };

aclnnStatus move_tensor(const char* function, Among among, aclOpExecutor* handle, std::size_t index,
                        const aclTensor* tensor, void* storage) {
  return c_call(function, [&] {
    const std::shared_ptr<Executor> executor = executor_of(handle);
    not_null(tensor, "tensor", ACLNN_ERR_INNER_NULLPTR);
    not_null(storage, "addr", ACLNN_ERR_INNER_NULLPTR);
    const core::Operator& op = *executor->call.op;
    const std::size_t first = among == Among::outputs ? op.inputs : 0;
    const std::size_t count = (among == Among::inputs ? op.inputs : op.tensors.size()) - first;
    if (index >= count) {
      throw Error(ACLNN_ERR_PARAM_INVALID, "index is {}; expected less than {}", index, count);
    }
    const std::size_t slot = first + index;
    std::optional<ConstTensorView>& view = executor->call.tensors[slot];
    if (!view) {
      throw Error(ACLNN_ERR_PARAM_INVALID, "{} was null in the first phase", op.tensors[slot].name);
    }
    set_storage(tensor, storage);
    if (core::is_empty(view->shape)) return;
    view->data =
        static_cast<std::byte*>(storage) + executor->offsets[slot] * element_size(view->dtype);
  });
}

}  // namespace
}  // namespace fusedops::acl

using namespace fusedops::acl;

bool fusedops::aclnn::passes_strides() { return true; }

aclnnStatus fusedops::aclnn::plan(const char* function, const Call& call,
                                  const Descriptors& descriptors, std::uint64_t* workspace_size,
                                  aclOpExecutor** executor) {
  return c_call(function, [&] {
    Executor made{.call = call,
                  .device = chosen_device(ACLNN_ERR_RUNTIME_ERROR),
                  .workspace_size = workspace_for(call)};
    for (std::size_t slot = 0; slot < core::max_tensors; ++slot) {
      if (descriptors[slot] != nullptr) aclGetViewOffset(descriptors[slot], &made.offsets[slot]);
    }
    if (made.device.kind() == DeviceKind::sim) {
      require(ascend::check_types(call, ascend::chip_of(made.device).arch));
    }
    check_memory(made);
    *executor = static_cast<aclOpExecutor*>(executors().add(std::make_shared<Executor>(made)));
    *workspace_size = made.workspace_size;
  });
}

aclnnStatus fusedops::aclnn::launch(const char* function, const core::Operator& op, void* workspace,
                                    std::uint64_t workspace_size, aclOpExecutor* executor,
                                    aclrtStream stream) {
  return c_call(function, [&] {
    const Executor planned = *executor_of(executor);
    if (planned.call.op != &op) {
      throw Error(ACLNN_ERR_PARAM_INVALID, "the executor is for {}; expected one for {}",
                  planned.call.op->name, op.name);
    }
    if (workspace_size < planned.workspace_size) {
      throw Error(ACLNN_ERR_PARAM_INVALID,
                  "workspaceSize is {}; expected {}, as the first phase gave", workspace_size,
                  planned.workspace_size);
    }
    if (planned.workspace_size != 0) check_workspace(planned, workspace);
    if (!planned.is_repeatable) executors().remove(executor);
    submit(stream, [planned] { run(planned); });
  });
}

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor) {
  return c_call(__func__, [&] { executor_of(executor)->is_repeatable = true; });
}

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor) {
  return c_call(__func__, [&] {
    executors().remove(not_null(executor, "executor", ACLNN_ERR_INNER_NULLPTR));
  });
}

aclnnStatus aclSetTensorAddr(aclOpExecutor* executor, size_t index, aclTensor* tensor, void* addr) {
  return move_tensor(__func__, Among::all, executor, index, tensor, addr);
}

aclnnStatus aclSetInputTensorAddr(aclOpExecutor* executor, size_t index, aclTensor* tensor,
                                  void* addr) {
  return move_tensor(__func__, Among::inputs, executor, index, tensor, addr);
}

aclnnStatus aclSetOutputTensorAddr(aclOpExecutor* executor, size_t index, aclTensor* tensor,
                                   void* addr) {
  return move_tensor(__func__, Among::outputs, executor, index, tensor, addr);
}
