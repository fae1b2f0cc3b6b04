// The aclnn functions. They are the same in fusedops-acl and in the CANN package, so what the tests
// show of their checks holds on a chip.

#include <cmath>
#include <cstring>
#include <exception>
#include <limits>

#include "acl/acl.h"
#include "aclnn/descriptor.h"
#include "aclnn/opdev/op_errno.h"
#include "aclnn/platform.h"
#include "aclnn/report.h"
#include "aclnnop/aclnn_layer_norm_fwd.h"
#include "aclnnop/aclnn_mul_no_nan.h"
#include "aclnnop/aclnn_silu_mul.h"
#include "core/checks.h"

namespace fusedops::aclnn {
namespace {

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

/// The norm's attributes. CANN keeps the two numbers as floats.
struct Attributes {
  double eps = 0;
  std::int64_t group_size = 0;
  bool norm_before_gate = false;
  bool is_rms_norm = false;
  std::int64_t gate = ACLNN_LAYER_NORM_GATE_SILU;
  double weight_offset = 0;
};

/// xLLM passes a float in the double's register, which makes it the low half of a subnormal
/// double. Any other eps that is 0 as a float asks for the public operator's default.
double meant_eps(double eps) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &eps, sizeof bits);
  if (const auto low = static_cast<std::uint32_t>(bits); low == bits) {
    float given = 0;
    std::memcpy(&given, &low, sizeof given);
    eps = given;
  }
  return std::abs(eps) <= 0x1p-150 ? 1e-6 : eps;
}

Status read_call(const Descriptors& descriptors, const Attributes& given, Call& call) {
  for (std::size_t slot = 0; slot < max_tensors; ++slot) {
    if (descriptors[slot] == nullptr) continue;
    FUSEDOPS_TRY(read_descriptor(call.op, slot, descriptors[slot], call.tensors[slot].emplace()));
  }
  if (given.eps > std::numeric_limits<float>::max()) {
    return core::refuse(signature_of(call.op).op,
                        "eps is {}; expected one that float32 can hold through aclnn", given.eps);
  }
  call.options = {static_cast<float>(given.eps),
                  given.group_size,
                  given.norm_before_gate,
                  given.is_rms_norm,
                  Gate::silu,
                  static_cast<float>(given.weight_offset)};
  FUSEDOPS_TRY(read_gate(given.gate, call.options.gate));
  return check(call);
}

aclnnStatus first_phase(const char* function, Op op, const Descriptors& descriptors,
                        const Attributes& attributes, std::uint64_t* workspace_size,
                        aclOpExecutor** executor) {
  return without_exceptions(function, [&]() -> aclnnStatus {
    if (workspace_size == nullptr) return refuse_null(function, "workspaceSize");
    if (executor == nullptr) return refuse_null(function, "executor");
    *workspace_size = 0;
    *executor = nullptr;
    const Signature& signature = signature_of(op);
    for (std::size_t slot = 0; slot < signature.tensors; ++slot) {
      if (descriptors[slot] == nullptr && !signature.is_optional(slot)) {
        return refuse_null(function, signature.names[slot]);
      }
    }
    Call call{op};
    call.tiling_sees_strides = passes_strides();
    if (const Status status = read_call(descriptors, attributes, call); !status.ok()) {
      report(function, status.message().c_str());
      return ACLNN_ERR_PARAM_INVALID;
    }
    return plan(function, call, descriptors, workspace_size, executor);
  });
}

aclnnStatus second_phase(const char* function, Op op, void* workspace, std::uint64_t workspace_size,
                         aclOpExecutor* executor, aclrtStream stream) {
  return without_exceptions(function, [&] {
    if (executor == nullptr) return refuse_null(function, "executor");
    return launch(function, op, workspace, workspace_size, executor, stream);
  });
}

}  // namespace
}  // namespace fusedops::aclnn

using namespace fusedops::aclnn;

aclnnStatus aclnnSiluMulGetWorkspaceSize(const aclTensor* x, const aclTensor* other,
                                         const aclTensor* out, uint64_t* workspaceSize,
                                         aclOpExecutor** executor) {
  return first_phase(__func__, Op::silu_mul, {x, other, out}, {}, workspaceSize, executor);
}

aclnnStatus aclnnSiluMul(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                         aclrtStream stream) {
  return second_phase(__func__, Op::silu_mul, workspace, workspaceSize, executor, stream);
}

aclnnStatus aclnnMulNoNanGetWorkspaceSize(const aclTensor* x1, const aclTensor* x2,
                                          const aclTensor* out, uint64_t* workspaceSize,
                                          aclOpExecutor** executor) {
  return first_phase(__func__, Op::mul_no_nan, {x1, x2, out}, {}, workspaceSize, executor);
}

aclnnStatus aclnnMulNoNan(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                          aclrtStream stream) {
  return second_phase(__func__, Op::mul_no_nan, workspace, workspaceSize, executor, stream);
}

aclnnStatus aclnnLayerNormFwdGetWorkspaceSize(const aclTensor* x, const aclTensor* weight,
                                              const aclTensor* biasOptional,
                                              const aclTensor* zOptional, double eps,
                                              int64_t groupSize, bool normBeforeGate,
                                              bool isRmsNorm, const aclTensor* out,
                                              const aclTensor* mean, const aclTensor* rstd,
                                              uint64_t* workspaceSize, aclOpExecutor** executor) {
  return first_phase(
      __func__, Op::layer_norm_fwd, {x, weight, biasOptional, zOptional, out, mean, rstd},
      {meant_eps(eps), groupSize, normBeforeGate, isRmsNorm}, workspaceSize, executor);
}

aclnnStatus aclnnLayerNormFwd(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                              aclrtStream stream) {
  return second_phase(__func__, Op::layer_norm_fwd, workspace, workspaceSize, executor, stream);
}

aclnnStatus aclnnLayerNormFwdV2GetWorkspaceSize(
    const aclTensor* x, const aclTensor* weight, const aclTensor* biasOptional,
    const aclTensor* zOptional, double eps, int64_t groupSize, bool normBeforeGate, bool isRmsNorm,
    int64_t gate, double weightOffset, const aclTensor* out, const aclTensor* mean,
    const aclTensor* rstd, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return first_phase(
      __func__, Op::layer_norm_fwd, {x, weight, biasOptional, zOptional, out, mean, rstd},
      {eps, groupSize, normBeforeGate, isRmsNorm, gate, weightOffset}, workspaceSize, executor);
}

aclnnStatus aclnnLayerNormFwdV2(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                                aclrtStream stream) {
  return second_phase(__func__, Op::layer_norm_fwd, workspace, workspaceSize, executor, stream);
}

/// For src/npu/, which knows this package from others by it.
extern "C" [[gnu::visibility("default")]] const char* fusedopsRecentErrMsg() {
  return aclGetRecentErrMsg();
}
