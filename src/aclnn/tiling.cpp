#include "aclnn/tiling.h"

#include <algorithm>

#include "core/checks.h"
#include "core/shape.h"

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
  FUSEDOPS_TRY(check(call));
  const Signature& signature = signature_of(call.op);
  if (core::is_empty(call.at(signature.inputs).shape)) {
    return core::refuse(signature.op, "out is empty; expected no launch for that");
  }
  if (needs_packing(call)) {
    return core::refuse(signature.op,
                        "an input has a last stride above 1; expected it to be packed first");
  }
  if (call.op == Op::layer_norm_fwd) {
    tiling = as_bytes(ascend::tile_layer_norm(
        core::fold_layer_norm(call.norm_inputs(), call.norm_outputs(), call.options), chip));
  } else {
    tiling = as_bytes(ascend::tile_binary(
        core::fold_binary(binary_op(call.op), call.at(0), call.at(1), call.binary_output()), chip));
  }
  return {};
}

}  // namespace fusedops::aclnn
