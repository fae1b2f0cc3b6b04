#include "ascend/client/client.h"

#include <dlfcn.h>

#include <memory>
#include <optional>
#include <vector>

#include "aclnn/opdev/op_errno.h"
#include "ascend/aclnn/signature.h"
#include "ascend/client/package.h"
#include "ascend/client/scratch.h"
#include "ascend/client/torch_npu.h"
#include "core/shape.h"
#include "ops/operators.h"

namespace fusedops::npu {
namespace {

using Descriptor = std::unique_ptr<const aclTensor, decltype(Package::destroy_tensor)>;

Descriptor describe(const Package& package, const std::optional<ConstTensorView>& view) {
  if (!view) return {nullptr, package.destroy_tensor};
  const std::int64_t stored = core::is_empty(view->shape)
                                  ? 0
                                  : core::byte_span(*view).value_or(0) / element_size(view->dtype);
  return {package.create_tensor(view->shape.begin(), view->shape.rank(),
                                static_cast<aclDataType>(core::facts_of(view->dtype).acl_code),
                                view->strides.begin(), 0, ACL_FORMAT_ND, &stored, 1,
                                const_cast<void*>(view->data)),
          package.destroy_tensor};
}

Status to_status(const Package& package, aclnnStatus code) {
  if (code == ACLNN_SUCCESS) return {};
  const char* message = package.recent_error();
  return {code == ACLNN_ERR_PARAM_INVALID ? StatusCode::invalid_argument : StatusCode::device_error,
          fmt::format("{} (aclnn error {})", message == nullptr ? "aclnn gave no reason" : message,
                      code)};
}

/// Finds the package, and readies this thread for a call in `context`.
Status prepare(std::string_view op, const Context& context, const Package*& package) {
  FUSEDOPS_TRY(find_package(op, package));
  if (const std::optional<int> index = context.device.index()) {
    std::int32_t current = 0;
    FUSEDOPS_TRY(to_status(*package, package->get_device(&current)));
    if (current != *index) {
      return core::refuse(op,
                          "device is npu:{}, but this thread's current NPU is npu:{}; expected "
                          "aclrtSetDevice first",
                          *index, current);
    }
  }
  const int code = bind_core_limit(Phase::first, context.stream);
  if (code == 0) return {};
  return {StatusCode::device_error,
          fmt::format("{}: could not bind the stream's core limit (acl error {})", op, code)};
}

/// aclnn writes every statistic, so one that the caller does not want goes to scratch memory.
Status add_statistics(core::Call& call, Scratch& scratch) {
  const core::Operator& op = *call.op;
  for (std::size_t slot = op.inputs; slot < op.tensors.size(); ++slot) {
    if (call.tensors[slot]) continue;
    core::OutputShapes shapes;
    FUSEDOPS_TRY(core::check_inputs(call, shapes));
    TensorView view(nullptr, call.type_for(slot), shapes[slot - op.inputs].dims);
    FUSEDOPS_TRY(scratch.allocate(
        core::element_count(view.shape).value_or(0) * element_size(view.dtype), view.data));
    call.tensors[slot] = view;
  }
  return {};
}

/// What a first phase has planned. It lives until its launch, which may wait in a queue.
struct Planned {
  aclnnStatus launch() { return second(workspace, workspace_bytes, executor.release(), stream); }

  aclnn::SecondPhase* second;
  void* stream;
  std::vector<Descriptor> descriptors{};
  std::unique_ptr<aclOpExecutor, decltype(Package::destroy_executor)> executor{nullptr, nullptr};
  void* workspace = nullptr;
  std::uint64_t workspace_bytes = 0;
};

/// `name` is that of the second phase.
template <const core::Operator& op>
Status run(const char* name, const core::Call& given, const Context& context) {
  using FirstPhase = aclnn::FirstPhase<op>;
  const Package* p = nullptr;
  FUSEDOPS_TRY(prepare(op.name, context, p));
  static auto* const first = reinterpret_cast<typename FirstPhase::Type*>(
      dlsym(p->library, fmt::format("{}GetWorkspaceSize", name).c_str()));
  static auto* const second = reinterpret_cast<aclnn::SecondPhase*>(dlsym(p->library, name));
  if (first == nullptr || second == nullptr) {
    return {StatusCode::unavailable,
            fmt::format("{}: the installed operator package has no {}; expected one that `make "
                        "cann-package` has built from this version of fusedops",
                        op.name, name)};
  }

  Scratch scratch(given, context.workspace);
  core::Call call = given;
  FUSEDOPS_TRY(add_statistics(call, scratch));
  const auto planned = std::make_shared<Planned>(Planned{second, context.stream});
  aclnn::Descriptors descriptors{};
  for (std::size_t slot = 0; slot < op.tensors.size(); ++slot) {
    descriptors[slot] = planned->descriptors.emplace_back(describe(*p, call.tensors[slot])).get();
  }
  aclOpExecutor* executor = nullptr;
  FUSEDOPS_TRY(to_status(
      *p, FirstPhase::invoke(first, call, descriptors, &planned->workspace_bytes, &executor)));
  planned->executor = {executor, p->destroy_executor};
  FUSEDOPS_TRY(scratch.allocate(planned->workspace_bytes, planned->workspace));
  if (context.queue == nullptr) return to_status(*p, planned->launch());
  context.queue->submit(name, [planned] {
    const int code = bind_core_limit(Phase::queued_second, planned->stream);
    return code != 0 ? code : planned->launch();
  });
  return {};
}

}  // namespace

core::Runner backend(const core::Operator& op) {
#define FUSEDOPS_FIND(name, Name)                               \
  if (&op == &ops::name) {                                      \
    return [](const core::Call& call, const Context& context) { \
      return run<ops::name>("aclnn" #Name, call, context);      \
    };                                                          \
  }
  FUSEDOPS_GATES(FUSEDOPS_FIND)
  FUSEDOPS_ROW_NORMS(FUSEDOPS_FIND)
  FUSEDOPS_WITH_STATE(FUSEDOPS_FIND)
  FUSEDOPS_FIND(layer_norm_fwd, LayerNormFwdV2)  // Its first version lacks two options.
#undef FUSEDOPS_FIND
  return nullptr;
}

Status takes_strides(bool& answer) {
  const Package* package = nullptr;
  FUSEDOPS_TRY(find_package("fusedops", package));
  static const auto ask =
      reinterpret_cast<bool (*)()>(dlsym(package->library, "fusedopsTakesStrides"));
  answer = ask != nullptr && ask();
  return {};
}

}  // namespace fusedops::npu
