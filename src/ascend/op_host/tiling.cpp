#include "ascend/op_host/tiling.h"

#include "ascend/op_host/walk.h"

namespace fusedops::ascend {
namespace {

template <class Data>
Plan plan_of(const Tiling<Data>& tiling, Tile largest) {
  const auto* first = reinterpret_cast<const std::byte*>(&tiling.data);
  return {
      {tiling.blocks, tiling.key, {first, first + sizeof(Data)}}, largest, ub_bytes(tiling.data)};
}

template <class Data>
Plan plan_of(const Tiling<Data>& tiling) {
  return plan_of(tiling, largest_tile(tiling.data.walk));
}

Plan plan_of(const Tiling<ConvTiling>& tiling) {
  return plan_of(tiling, tile_of(tiling.data.tile_channels, tiling.data.tile_tokens));
}

Plan plan_of(const Tiling<DeltaRuleTiling>& tiling) {
  return plan_of(tiling, tile_of(tiling.data.piece_values, tiling.data.batch_rows));
}

/// Whether the elements of the axis that lies `depth` places from the innermost are adjacent.
bool is_run(const ConstTensorView& view, std::size_t depth) {
  return core::broadcast_extent(view.shape, depth) == 1 || core::broadcast_stride(view, depth) == 1;
}

}  // namespace

bool needs_dense_copy(const core::Call& call, std::size_t slot) {
  const ConstTensorView& view = call[slot];
  // The scalar pipe reads indices, one by one.
  const bool has_indices = core::indices.has(view.dtype) || view.dtype == DType::boolean;
  if (core::is_empty(view.shape) || has_indices) return false;
  switch (call.op->family) {
    case core::Family::gate: return false;
    case core::Family::norm:
      return call.op->tensors[slot].role != core::Role::statistic &&
             core::broadcast_stride(view, 0) > 1;
    case core::Family::conv:
      if (slot == ops::conv::weight && is_run(view, 1)) return false;
      if (slot == ops::conv::state && is_run(view, 1) && view.shape[1] <= max_turned_rows) {
        return false;
      }
      break;
    case core::Family::delta_rule:
      if (slot == ops::delta_rule::state && is_run(view, 1)) return false;
      break;
  }
  return !is_run(view, 0);
}

Status check_types(const core::Call& call, int arch) {
  const auto [name, result] = call.argument(call.op->inputs);
  if (result.dtype != DType::float8_e4m3fn || architecture_of(arch).has_float8) return {};
  return core::refuse(call.op->name,
                      "{} has type float8_e4m3fn, which the 910B and A3 lack; expected int8", name);
}

Plan plan_launch(const core::Call& call, const Chip& chip) {
  switch (call.op->family) {
    case core::Family::gate: return plan_of(tile_gate(ops::fold_gate(call), chip));
    case core::Family::norm: return plan_of(tile_norm(ops::fold_norm(call), chip));
    case core::Family::conv: return plan_of(tile_conv(ops::fold_conv(call), chip));
    case core::Family::delta_rule:
      return plan_of(tile_delta_rule(ops::fold_delta_rule(call), chip));
  }
  throw std::logic_error("the operator has no family");
}

}  // namespace fusedops::ascend
