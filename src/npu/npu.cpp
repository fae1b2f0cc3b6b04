#include "npu/npu.h"

#include <memory>
#include <optional>

#include "aclnn/opdev/op_errno.h"
#include "core/acl_code.h"
#include "core/checks.h"
#include "core/layer_norm.h"
#include "core/shape.h"
#include "npu/core_limit.h"
#include "npu/package.h"
#include "npu/scratch.h"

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
  return bind_core_limit(op, context.stream);
}

template <class FirstPhase, class... Arguments>
Status call(const Package& package, Scratch& scratch, void* stream, FirstPhase first,
            SecondPhase second, Arguments... arguments) {
  std::uint64_t bytes = 0;
  aclOpExecutor* planned = nullptr;
  FUSEDOPS_TRY(to_status(package, first(arguments..., &bytes, &planned)));
  std::unique_ptr<aclOpExecutor, decltype(Package::destroy_executor)> executor(
      planned, package.destroy_executor);
  void* workspace = nullptr;
  FUSEDOPS_TRY(scratch.allocate(bytes, workspace));
  return to_status(package, second(workspace, bytes, executor.release(), stream));
}

/// aclnn writes every statistic, so one that the caller does not want goes to scratch memory.
Status complete(std::optional<TensorView>& statistic, std::int64_t size, Scratch& scratch) {
  if (statistic) return {};
  statistic.emplace(nullptr, DType::float32, Dims{size});
  return scratch.allocate(size * sizeof(float), statistic->data);
}

Status binary(core::BinaryOp op, const ConstTensorView& a, const ConstTensorView& b,
              const TensorView& out, const Context& context) {
  const core::BinaryNames names = core::names_of(op);
  const Package* p = nullptr;
  FUSEDOPS_TRY(prepare(names.op, context, p));
  const auto [first, second] = op == core::BinaryOp::silu_mul ? p->silu_mul : p->mul_no_nan;
  Scratch scratch(names.op, context.workspace, {{names.a, a}, {names.b, b}, {"out", out}});
  return call(*p, scratch, context.stream, first, second, describe(*p, a).get(),
              describe(*p, b).get(), describe(*p, out).get());
}

Status layer_norm(const LayerNormInputs& in, const LayerNormOutputs& out,
                  const LayerNormOptions& options, const Context& context) {
  const Package* p = nullptr;
  FUSEDOPS_TRY(prepare(core::layer_norm_name, context, p));
  const std::int64_t groups = core::group_count(in.x, options);
  auto [y, mean, rstd] = out;
  Scratch scratch(core::layer_norm_name, context.workspace,
                  {{"x", in.x},
                   {"weight", in.weight},
                   {"bias", in.bias},
                   {"z", in.z},
                   {"out", y},
                   {"mean", mean},
                   {"rstd", rstd}});
  FUSEDOPS_TRY(complete(mean, options.is_rms_norm ? 0 : groups, scratch));
  FUSEDOPS_TRY(complete(rstd, groups, scratch));
  const std::int64_t gate =
      options.gate == Gate::silu ? ACLNN_LAYER_NORM_GATE_SILU : ACLNN_LAYER_NORM_GATE_SIGMOID;
  return call(*p, scratch, context.stream, p->layer_norm_first, p->layer_norm_second,
              describe(*p, in.x).get(), describe(*p, in.weight).get(), describe(*p, in.bias).get(),
              describe(*p, in.z).get(), options.eps, options.group_size, options.norm_before_gate,
              options.is_rms_norm, gate, options.weight_offset, describe(*p, y).get(),
              describe(*p, mean).get(), describe(*p, rstd).get());
}

}  // namespace

const core::Backend backend{binary, layer_norm};

}  // namespace fusedops::npu
