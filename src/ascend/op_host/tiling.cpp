#include "ascend/op_host/tiling.h"

#include "ascend/op_host/walk.h"

namespace fusedops::ascend {
namespace {

template <class Data>
Plan plan_of(const Tiling<Data>& tiling) {
  const auto* first = reinterpret_cast<const std::byte*>(&tiling.data);
  return {{tiling.blocks, tiling.key, {first, first + sizeof(Data)}},
          largest_tile(tiling.data.walk),
          ub_bytes(tiling.data)};
}

}  // namespace

Plan plan_launch(const core::Call& call, const Chip& chip) {
  switch (call.op->family) {
    case core::Family::gate: return plan_of(tile_gate(ops::fold_gate(call), chip));
    case core::Family::norm: return plan_of(tile_norm(ops::fold_norm(call), chip));
    case core::Family::conv:
    case core::Family::delta_rule: break;
  }
  no_kernels_for(*call.op);
}

}  // namespace fusedops::ascend
