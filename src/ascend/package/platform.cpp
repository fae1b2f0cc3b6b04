// Under the entry points, in the package: the functions that CANN generates from op_defs.cpp.

#include "ascend/aclnn/platform.h"

#include "generated_functions.h"
#include "ops/operators.h"

// libnnopbase has this from the version on that passes strides to tiling. A package may run on
// another version than it was built with, so the loader decides.
extern "C" [[gnu::weak, gnu::visibility("default")]] bool NnopbaseSupportTensorV2();

namespace fusedops::aclnn {

bool passes_strides() { return NnopbaseSupportTensorV2 != nullptr && NnopbaseSupportTensorV2(); }

aclnnStatus plan(const char* /*function*/, const Call& call, const Descriptors& descriptors,
                 std::uint64_t* workspace_size, aclOpExecutor** executor) {
  const bool packs = needs_packing(call, passes_strides());
#define FUSEDOPS_PLAN(name, Name)                                                            \
  if (call.op == &ops::name) {                                                               \
    return FirstPhase<ops::name>::invoke(packs ? aclnnFusedops##Name##PackedGetWorkspaceSize \
                                               : aclnnFusedops##Name##GetWorkspaceSize,      \
                                         call, descriptors, workspace_size, executor);       \
  }
  FUSEDOPS_OPERATORS(FUSEDOPS_PLAN)
  throw std::logic_error("the package lacks this operator");
}

/// A packed type's second phase packs only if the executor says so, so it serves both types.
aclnnStatus launch(const char* /*function*/, const core::Operator& op, void* workspace,
                   std::uint64_t workspace_size, aclOpExecutor* executor, aclrtStream stream) {
#define FUSEDOPS_LAUNCH(name, Name) \
  if (&op == &ops::name)            \
    return aclnnFusedops##Name##Packed(workspace, workspace_size, executor, stream);
  FUSEDOPS_OPERATORS(FUSEDOPS_LAUNCH)
  throw std::logic_error("the package lacks this operator");
}

}  // namespace fusedops::aclnn
