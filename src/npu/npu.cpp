#include "npu/npu.h"

#include <memory>
#include <optional>

#include "aclnn/opdev/op_errno.h"
#include "core/acl_code.h"
#include "core/checks.h"
#include "core/layer_norm.h"
#include "core/shape.h"
#include "npu/package.h"

namespace fusedops::npu {
namespace {

using Descriptor = std::unique_ptr<const aclTensor, decltype(Package::destroy_tensor)>;

Descriptor describe(const Package& package, const std::optional<ConstTensorView>& view) {
  if (!view) return {nullptr, package.destroy_tensor};
  const std::int64_t stored = core::is_empty(view->shape)
                                  ? 0
                                  : core::byte_span(*view).value_or(0) / element_size(view->dtype);
  return {package.create_tensor(view->shape.begin(), view->shape.rank(),
                                static_cast<aclDataType>(core::acl_code(view->dtype)),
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
  return {};
}

Status allocate(std::string_view op, const Context& context, std::uint64_t bytes, void*& memory) {
  if (bytes == 0) return {};
  if (context.workspace == nullptr) {
    return core::refuse(op,
                        "this call needs {} bytes of scratch memory on the npu; expected a Context "
                        "with a workspace",
                        bytes);
  }
  memory = context.workspace->allocate(bytes);
  if (memory != nullptr) return {};
  return {StatusCode::out_of_memory,
          fmt::format("{}: could not allocate {} bytes on the npu", op, bytes)};
}

template <class FirstPhase, class... Arguments>
Status call(std::string_view op, const Package& package, const Context& context, FirstPhase first,
            SecondPhase second, Arguments... arguments) {
  std::uint64_t bytes = 0;
  aclOpExecutor* planned = nullptr;
  FUSEDOPS_TRY(to_status(package, first(arguments..., &bytes, &planned)));
  std::unique_ptr<aclOpExecutor, decltype(Package::destroy_executor)> executor(
      planned, package.destroy_executor);
  void* workspace = nullptr;
  FUSEDOPS_TRY(allocate(op, context, bytes, workspace));
  return to_status(package, second(workspace, bytes, executor.release(), context.stream));
}

/// aclnn writes every statistic, so one that the caller does not want goes to scratch memory.
Status complete(std::optional<TensorView>& statistic, std::int64_t size, const Context& context) {
  if (statistic) return {};
  statistic.emplace(nullptr, DType::float32, Dims{size});
  return allocate(core::layer_norm_name, context, size * sizeof(float), statistic->data);
}

Status binary(core::BinaryOp op, const ConstTensorView& a, const ConstTensorView& b,
              const TensorView& out, const Context& context) {
  const std::string_view name = core::names_of(op).op;
  const Package* p = nullptr;
  FUSEDOPS_TRY(prepare(name, context, p));
  const auto [first, second] = op == core::BinaryOp::silu_mul ? p->silu_mul : p->mul_no_nan;
  return call(name, *p, context, first, second, describe(*p, a).get(), describe(*p, b).get(),
              describe(*p, out).get());
}

Status layer_norm(const LayerNormInputs& in, const LayerNormOutputs& out,
                  const LayerNormOptions& options, const Context& context) {
  const Package* p = nullptr;
  FUSEDOPS_TRY(prepare(core::layer_norm_name, context, p));
  const std::int64_t groups = core::group_count(in.x, options);
  auto [y, mean, rstd] = out;
  FUSEDOPS_TRY(complete(mean, options.is_rms_norm ? 0 : groups, context));
  FUSEDOPS_TRY(complete(rstd, groups, context));
  const std::int64_t gate =
      options.gate == Gate::silu ? ACLNN_LAYER_NORM_GATE_SILU : ACLNN_LAYER_NORM_GATE_SIGMOID;
  return call(core::layer_norm_name, *p, context, p->layer_norm_first, p->layer_norm_second,
              describe(*p, in.x).get(), describe(*p, in.weight).get(), describe(*p, in.bias).get(),
              describe(*p, in.z).get(), options.eps, options.group_size, options.norm_before_gate,
              options.is_rms_norm, gate, options.weight_offset, describe(*p, y).get(),
              describe(*p, mean).get(), describe(*p, rstd).get());
}

}  // namespace

const core::Backend backend{binary, layer_norm};

}  // namespace fusedops::npu
