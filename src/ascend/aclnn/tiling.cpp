#include "ascend/aclnn/tiling.h"

#include <algorithm>

namespace fusedops::aclnn {
namespace {

template <class Data>
ascend::Tiling<std::vector<std::byte>> as_bytes(const ascend::Tiling<Data>& tiling) {
  const auto* first = reinterpret_cast<const std::byte*>(&tiling.data);
  return {tiling.blocks, tiling.key, {first, first + sizeof(Data)}};
}

}  // namespace

ascend::Chip chip_of(int arch, int vector_cores, std::uint64_t reported_ub_bytes) {
  const std::uint64_t usable = arch == 2201 ? 184 * 1024 - 256 : 248 * 1024;
  return {arch, vector_cores, static_cast<int>(std::min(reported_ub_bytes, usable))};
}

Status tile(const Call& call, const ascend::Chip& chip,
            ascend::Tiling<std::vector<std::byte>>& tiling) {
  FUSEDOPS_TRY(check(call, true));
  if (call.is_empty())
    return core::refuse(call.op->name, "out is empty; expected no launch for that");
  if (needs_packing(call, true)) {
    return core::refuse(call.op->name,
                        "an input has a last stride above 1; expected it to be packed first");
  }
  switch (call.op->family) {
    case core::Family::gate:
      tiling = as_bytes(ascend::tile_gate(ops::fold_gate(as_contract(call)), chip));
      break;
    case core::Family::norm:
      tiling = as_bytes(ascend::tile_norm(ops::fold_norm(as_contract(call)), chip));
      break;
  }
  return {};
}

}  // namespace fusedops::aclnn
