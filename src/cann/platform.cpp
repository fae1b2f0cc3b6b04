// Under the entry points, in the package: the functions that CANN generates from op_defs.cpp.

#include "aclnn/platform.h"

#include "aclnn_fusedops_layer_norm_fwd.h"
#include "aclnn_fusedops_layer_norm_fwd_packed.h"
#include "aclnn_fusedops_mul_no_nan.h"
#include "aclnn_fusedops_silu_mul.h"
#include "aclnnop/aclnn_layer_norm_fwd.h"
#include "aclnnop/aclnn_mul_no_nan.h"
#include "aclnnop/aclnn_silu_mul.h"

namespace fusedops::aclnn {

static_assert(std::is_same_v<decltype(aclnnFusedopsSiluMulGetWorkspaceSize),
                             decltype(aclnnSiluMulGetWorkspaceSize)>);
static_assert(std::is_same_v<decltype(aclnnFusedopsMulNoNanGetWorkspaceSize),
                             decltype(aclnnMulNoNanGetWorkspaceSize)>);
static_assert(std::is_same_v<decltype(aclnnFusedopsLayerNormFwdGetWorkspaceSize),
                             decltype(aclnnLayerNormFwdV2GetWorkspaceSize)>);

aclnnStatus plan(const char* /*function*/, const Call& call, const Descriptors& descriptors,
                 std::uint64_t* workspace_size, aclOpExecutor** executor) {
  if (call.op != Op::layer_norm_fwd) {
    const auto generated = call.op == Op::silu_mul ? aclnnFusedopsSiluMulGetWorkspaceSize
                                                   : aclnnFusedopsMulNoNanGetWorkspaceSize;
    return generated(descriptors[0], descriptors[1], descriptors[2], workspace_size, executor);
  }
  const auto generated = needs_packing(call) ? aclnnFusedopsLayerNormFwdPackedGetWorkspaceSize
                                             : aclnnFusedopsLayerNormFwdGetWorkspaceSize;
  const auto& [x, weight, bias, z, y, mean, rstd] = descriptors;
  const LayerNormOptions& o = call.options;
  return generated(
      x, weight, bias, z, o.eps, o.group_size, o.norm_before_gate, o.is_rms_norm,
      o.gate == Gate::silu ? ACLNN_LAYER_NORM_GATE_SILU : ACLNN_LAYER_NORM_GATE_SIGMOID,
      o.weight_offset, y, mean, rstd, workspace_size, executor);
}

/// The packed norm's second phase packs only if the executor says so, so it serves both norms.
aclnnStatus launch(const char* /*function*/, Op op, void* workspace, std::uint64_t workspace_size,
                   aclOpExecutor* executor, aclrtStream stream) {
  static constexpr std::array generated{aclnnFusedopsSiluMul, aclnnFusedopsMulNoNan,
                                        aclnnFusedopsLayerNormFwdPacked};
  return generated[static_cast<std::size_t>(op)](workspace, workspace_size, executor, stream);
}

}  // namespace fusedops::aclnn
