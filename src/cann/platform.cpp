// Under the entry points, in the package: the functions that CANN generates from op_defs.cpp.

#include "aclnn/platform.h"

#include "aclnn_fusedops_layer_norm_fwd.h"
#include "aclnn_fusedops_layer_norm_fwd_packed.h"
#include "aclnn_fusedops_mul_no_nan.h"
#include "aclnn_fusedops_mul_no_nan_packed.h"
#include "aclnn_fusedops_silu_mul.h"
#include "aclnn_fusedops_silu_mul_packed.h"
#include "aclnnop/aclnn_layer_norm_fwd.h"
#include "aclnnop/aclnn_mul_no_nan.h"
#include "aclnnop/aclnn_silu_mul.h"

// libnnopbase has this from the version on that passes strides to tiling. A package may run on
// another version than it was built with, so the loader decides.
extern "C" [[gnu::weak, gnu::visibility("default")]] bool NnopbaseSupportTensorV2();

namespace fusedops::aclnn {

static_assert(std::is_same_v<decltype(aclnnFusedopsSiluMulGetWorkspaceSize),
                             decltype(aclnnSiluMulGetWorkspaceSize)>);
static_assert(std::is_same_v<decltype(aclnnFusedopsMulNoNanGetWorkspaceSize),
                             decltype(aclnnMulNoNanGetWorkspaceSize)>);
static_assert(std::is_same_v<decltype(aclnnFusedopsLayerNormFwdGetWorkspaceSize),
                             decltype(aclnnLayerNormFwdV2GetWorkspaceSize)>);

bool passes_strides() { return NnopbaseSupportTensorV2 != nullptr && NnopbaseSupportTensorV2(); }

aclnnStatus plan(const char* /*function*/, const Call& call, const Descriptors& descriptors,
                 std::uint64_t* workspace_size, aclOpExecutor** executor) {
  const bool packs = needs_packing(call);
  if (call.op != Op::layer_norm_fwd) {
    const auto silu_mul =
        packs ? aclnnFusedopsSiluMulPackedGetWorkspaceSize : aclnnFusedopsSiluMulGetWorkspaceSize;
    const auto mul_no_nan =
        packs ? aclnnFusedopsMulNoNanPackedGetWorkspaceSize : aclnnFusedopsMulNoNanGetWorkspaceSize;
    const auto generated = call.op == Op::silu_mul ? silu_mul : mul_no_nan;
    return generated(descriptors[0], descriptors[1], descriptors[2], workspace_size, executor);
  }
  const auto generated = packs ? aclnnFusedopsLayerNormFwdPackedGetWorkspaceSize
                               : aclnnFusedopsLayerNormFwdGetWorkspaceSize;
  const auto& [x, weight, bias, z, y, mean, rstd] = descriptors;
  const LayerNormOptions& o = call.options;
  return generated(
      x, weight, bias, z, o.eps, o.group_size, o.norm_before_gate, o.is_rms_norm,
      o.gate == Gate::silu ? ACLNN_LAYER_NORM_GATE_SILU : ACLNN_LAYER_NORM_GATE_SIGMOID,
      o.weight_offset, y, mean, rstd, workspace_size, executor);
}

/// A packed type's second phase packs only if the executor says so, so it serves both types.
aclnnStatus launch(const char* /*function*/, Op op, void* workspace, std::uint64_t workspace_size,
                   aclOpExecutor* executor, aclrtStream stream) {
  static constexpr std::array generated{aclnnFusedopsSiluMulPacked, aclnnFusedopsMulNoNanPacked,
                                        aclnnFusedopsLayerNormFwdPacked};
  return generated[static_cast<std::size_t>(op)](workspace, workspace_size, executor, stream);
}

}  // namespace fusedops::aclnn
