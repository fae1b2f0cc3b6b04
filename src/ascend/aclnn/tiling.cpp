#include "ascend/aclnn/tiling.h"

#include <algorithm>

namespace fusedops::aclnn {

ascend::Chip chip_of(int arch, int vector_cores, std::uint64_t reported_ub_bytes) {
  const std::uint64_t usable = arch == 2201 ? 184 * 1024 - 256 : 248 * 1024;
  return {arch, vector_cores, static_cast<int>(std::min(reported_ub_bytes, usable))};
}

Status tile(const Call& call, const ascend::Chip& chip, ascend::Plan& tiling) {
  FUSEDOPS_TRY(check(call, true));
  FUSEDOPS_TRY(ascend::check_types(call, chip.arch));
  if (core::is_empty(call[call.op->inputs].shape)) {
    return core::refuse(call.op->name, "out is empty; expected no launch for that");
  }
  if (needs_packing(call, true)) {
    return core::refuse(call.op->name,
                        "an input has a last stride other than 1; expected it to be packed first");
  }
  tiling = ascend::plan_launch(as_contract(call), chip);
  return {};
}

}  // namespace fusedops::aclnn
