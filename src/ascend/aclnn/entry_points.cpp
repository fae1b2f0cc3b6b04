// The aclnn functions. They are the same in fusedops-acl and in the CANN package, so what the tests
// show of their checks holds on a chip.

#include <cmath>
#include <cstring>
#include <exception>
#include <limits>

#include "acl/acl.h"
#include "aclnn/opdev/op_errno.h"
#include "aclnnop/aclnn_clipped_silu_gate_mul.h"
#include "aclnnop/aclnn_gelu_gate_mul.h"
#include "aclnnop/aclnn_layer_norm_fwd.h"
#include "aclnnop/aclnn_mul_no_nan.h"
#include "aclnnop/aclnn_residual_rms_norm.h"
#include "aclnnop/aclnn_rms_norm_row_quant.h"
#include "aclnnop/aclnn_sigmoid_gate_mul.h"
#include "aclnnop/aclnn_silu_mul.h"
#include "aclnnop/aclnn_silu_mul_row_quant.h"
#include "aclnnop/aclnn_slotted_causal_conv1d.h"
#include "aclnnop/aclnn_slotted_gated_delta_rule.h"
#include "ascend/aclnn/descriptor.h"
#include "ascend/aclnn/platform.h"
#include "ascend/aclnn/report.h"
#include "ops/operators.h"

namespace fusedops::aclnn {
namespace {

using Options = core::List<core::Value, core::max_options>;

template <class Body>
aclnnStatus without_exceptions(const char* function, Body body) noexcept {
  try {
    return body();
  } catch (const std::exception& error) {
    report(function, error.what());
    return ACLNN_ERR_INNER;
  }
}

aclnnStatus refuse_null(const char* function, std::string_view name) {
  report(function, fmt::format("{} is null", name).c_str());
  return ACLNN_ERR_PARAM_NULLPTR;
}

/// xLLM passes a float in the double's register, which makes it the low half of a subnormal
/// double. Any other eps that is 0 as a float asks for the public operator's default.
double meant_eps(double eps) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &eps, sizeof bits);
  if (const auto low = static_cast<std::uint32_t>(bits); low == bits) {
    float given = 0;
    std::memcpy(&given, &low, sizeof given);
    eps = core::convert_option<double>(given);
  }
  return std::abs(eps) <= 0x1p-150 ? 1e-6 : eps;
}

/// CANN keeps a number as a float.
Status read_option(Call& call, std::size_t index, const core::Value& given) {
  const auto* number = std::get_if<double>(&given);
  if (number == nullptr) {
    call.options[index] = given;
    return {};
  }
  if (std::isfinite(*number) && *number > std::numeric_limits<float>::max()) {
    return core::refuse(call.op->name, "{} is {}; expected one that float32 can hold through aclnn",
                        call.op->options[index].name, *number);
  }
  core::set_number(call, index, core::convert_option<double>(core::convert_option<float>(*number)));
  return {};
}

Status read_call(const Descriptors& descriptors, const Options& options, Call& call) {
  for (std::size_t slot = 0; slot < call.op->tensors.size(); ++slot) {
    if (descriptors[slot] != nullptr) FUSEDOPS_TRY(read_descriptor(descriptors[slot], call, slot));
  }
  for (std::size_t i = 0; i < options.size(); ++i) FUSEDOPS_TRY(read_option(call, i, options[i]));
  return check(call, passes_strides());
}

/// Options after the given ones keep their defaults.
aclnnStatus first_phase(const char* function, const core::Operator& op,
                        const Descriptors& descriptors, const Options& options,
                        std::uint64_t* workspace_size, aclOpExecutor** executor) {
  return without_exceptions(function, [&]() -> aclnnStatus {
    if (workspace_size == nullptr) return refuse_null(function, "workspaceSize");
    if (executor == nullptr) return refuse_null(function, "executor");
    *workspace_size = 0;
    *executor = nullptr;
    for (std::size_t slot = 0; slot < op.tensors.size(); ++slot) {
      const core::Parameter& tensor = op.tensors[slot];
      if (descriptors[slot] == nullptr && (tensor.is_required() || !tensor.is_read())) {
        return refuse_null(function, tensor.name);
      }
    }
    Call call(op);
    if (const Status status = read_call(descriptors, options, call); !status.ok()) {
      report(function, status.message().c_str());
      return ACLNN_ERR_PARAM_INVALID;
    }
    return plan(function, call, descriptors, workspace_size, executor);
  });
}

aclnnStatus second_phase(const char* function, const core::Operator& op, void* workspace,
                         std::uint64_t workspace_size, aclOpExecutor* executor,
                         aclrtStream stream) {
  return without_exceptions(function, [&] {
    if (executor == nullptr) return refuse_null(function, "executor");
    return launch(function, op, workspace, workspace_size, executor, stream);
  });
}

}  // namespace
}  // namespace fusedops::aclnn

using namespace fusedops;
using namespace fusedops::aclnn;

aclnnStatus aclnnSiluMulGetWorkspaceSize(const aclTensor* x, const aclTensor* other,
                                         const aclTensor* out, uint64_t* workspaceSize,
                                         aclOpExecutor** executor) {
  return first_phase(__func__, ops::silu_mul, {x, other, out}, {}, workspaceSize, executor);
}

aclnnStatus aclnnSigmoidGateMulGetWorkspaceSize(const aclTensor* x, const aclTensor* other,
                                                const aclTensor* out, uint64_t* workspaceSize,
                                                aclOpExecutor** executor) {
  return first_phase(__func__, ops::sigmoid_mul, {x, other, out}, {}, workspaceSize, executor);
}

aclnnStatus aclnnGeluGateMulGetWorkspaceSize(const aclTensor* x, const aclTensor* other,
                                             int64_t approximate, const aclTensor* out,
                                             uint64_t* workspaceSize, aclOpExecutor** executor) {
  return first_phase(__func__, ops::gelu_mul, {x, other, out}, {approximate}, workspaceSize,
                     executor);
}

aclnnStatus aclnnClippedSiluGateMulGetWorkspaceSize(const aclTensor* x, const aclTensor* other,
                                                    double limit, double alpha, double bias,
                                                    const aclTensor* out, uint64_t* workspaceSize,
                                                    aclOpExecutor** executor) {
  return first_phase(__func__, ops::clipped_silu_mul, {x, other, out}, {limit, alpha, bias},
                     workspaceSize, executor);
}

aclnnStatus aclnnMulNoNanGetWorkspaceSize(const aclTensor* x1, const aclTensor* x2,
                                          const aclTensor* out, uint64_t* workspaceSize,
                                          aclOpExecutor** executor) {
  return first_phase(__func__, ops::mul_no_nan, {x1, x2, out}, {}, workspaceSize, executor);
}

aclnnStatus aclnnLayerNormFwdGetWorkspaceSize(const aclTensor* x, const aclTensor* weight,
                                              const aclTensor* biasOptional,
                                              const aclTensor* zOptional, double eps,
                                              int64_t groupSize, bool normBeforeGate,
                                              bool isRmsNorm, const aclTensor* out,
                                              const aclTensor* mean, const aclTensor* rstd,
                                              uint64_t* workspaceSize, aclOpExecutor** executor) {
  return first_phase(
      __func__, ops::layer_norm_fwd, {x, weight, biasOptional, zOptional, out, mean, rstd},
      {meant_eps(eps), groupSize, normBeforeGate, isRmsNorm}, workspaceSize, executor);
}

aclnnStatus aclnnLayerNormFwdV2GetWorkspaceSize(
    const aclTensor* x, const aclTensor* weight, const aclTensor* biasOptional,
    const aclTensor* zOptional, double eps, int64_t groupSize, bool normBeforeGate, bool isRmsNorm,
    int64_t gate, double weightOffset, const aclTensor* out, const aclTensor* mean,
    const aclTensor* rstd, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return first_phase(
      __func__, ops::layer_norm_fwd, {x, weight, biasOptional, zOptional, out, mean, rstd},
      {eps, groupSize, normBeforeGate, isRmsNorm, gate, weightOffset}, workspaceSize, executor);
}

aclnnStatus aclnnResidualRmsNormGetWorkspaceSize(const aclTensor* x, const aclTensor* residual,
                                                 const aclTensor* weight, double eps,
                                                 double weightOffset, const aclTensor* out,
                                                 const aclTensor* sumOut, uint64_t* workspaceSize,
                                                 aclOpExecutor** executor) {
  return first_phase(__func__, ops::add_rms_norm, {x, residual, weight, out, sumOut},
                     {eps, weightOffset}, workspaceSize, executor);
}

aclnnStatus aclnnSiluMulRowQuantGetWorkspaceSize(const aclTensor* x, const aclTensor* other,
                                                 const aclTensor* smoothOptional, int64_t dtype,
                                                 const aclTensor* q, const aclTensor* scale,
                                                 uint64_t* workspaceSize,
                                                 aclOpExecutor** executor) {
  return first_phase(__func__, ops::silu_mul_quant, {x, other, smoothOptional, q, scale}, {dtype},
                     workspaceSize, executor);
}

aclnnStatus aclnnRmsNormRowQuantGetWorkspaceSize(const aclTensor* x, const aclTensor* weight,
                                                 const aclTensor* residualOptional,
                                                 const aclTensor* smoothOptional, double eps,
                                                 double weightOffset, int64_t dtype,
                                                 const aclTensor* q, const aclTensor* scale,
                                                 const aclTensor* sumOut, uint64_t* workspaceSize,
                                                 aclOpExecutor** executor) {
  return first_phase(__func__, ops::rms_norm_quant,
                     {x, weight, residualOptional, smoothOptional, q, scale, sumOut},
                     {eps, weightOffset, dtype}, workspaceSize, executor);
}

aclnnStatus aclnnSlottedCausalConv1dGetWorkspaceSize(
    const aclTensor* x, const aclTensor* weight, const aclTensor* biasOptional,
    const aclTensor* stateRefOptional, const aclTensor* offsetsOptional,
    const aclTensor* slotsOptional, const aclTensor* hasStateOptional, int64_t activation,
    const aclTensor* out, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return first_phase(__func__, ops::causal_conv1d,
                     {x, weight, biasOptional, stateRefOptional, offsetsOptional, slotsOptional,
                      hasStateOptional, out},
                     {activation}, workspaceSize, executor);
}

aclnnStatus aclnnSlottedGatedDeltaRuleGetWorkspaceSize(
    const aclTensor* q, const aclTensor* k, const aclTensor* v, const aclTensor* g,
    const aclTensor* beta, const aclTensor* aLogOptional, const aclTensor* dtBiasOptional,
    const aclTensor* stateRefOptional, const aclTensor* offsetsOptional,
    const aclTensor* slotsOptional, const aclTensor* hasStateOptional, double scale, bool l2norm,
    const aclTensor* out, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return first_phase(__func__, ops::gated_delta_rule,
                     {q, k, v, g, beta, aLogOptional, dtBiasOptional, stateRefOptional,
                      offsetsOptional, slotsOptional, hasStateOptional, out},
                     {scale, l2norm}, workspaceSize, executor);
}

#define FUSEDOPS_SECOND_PHASE(name, Name)                                                   \
  aclnnStatus aclnn##Name(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, \
                          aclrtStream stream) {                                             \
    return second_phase(__func__, ops::name, workspace, workspaceSize, executor, stream);   \
  }
FUSEDOPS_OPERATORS(FUSEDOPS_SECOND_PHASE)
FUSEDOPS_SECOND_PHASE(layer_norm_fwd, LayerNormFwdV2)

// The client calls these by the type that the description gives.
template <const core::Operator& op, auto& function>
constexpr bool is_described = std::is_same_v<decltype(&function), typename FirstPhase<op>::Type*>;
#define FUSEDOPS_CHECK_TYPE(name, Name)                        \
  static_assert(std::string_view(#name) == "layer_norm_fwd" || \
                is_described<ops::name, aclnn##Name##GetWorkspaceSize>);
FUSEDOPS_OPERATORS(FUSEDOPS_CHECK_TYPE)
static_assert(is_described<ops::layer_norm_fwd, aclnnLayerNormFwdV2GetWorkspaceSize>);

/// For src/ascend/client/, which knows this package from others by the first.
extern "C" [[gnu::visibility("default")]] const char* fusedopsRecentErrMsg() {
  return aclGetRecentErrMsg();
}

extern "C" [[gnu::visibility("default")]] bool fusedopsTakesStrides() { return passes_strides(); }
