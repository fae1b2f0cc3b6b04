#include "ascend/op_host/architecture.h"
#include "ascend/op_kernel/arch22/work.h"

namespace fusedops::ascend::arch22 {
namespace {

constexpr std::int64_t block_floats = block_bytes / sizeof(float);

/// Padding a short row to a block wastes most of every repeat and makes a burst of each row. Rows
/// can be joined if each tensor's part of a tile is one run of memory.
bool joins_rows(const GateTiling& tiling, std::int64_t element_bytes) {
  // Above this, padding wastes less than a gather costs.
  constexpr std::int64_t longest_row_bytes = 128;
  const std::int64_t columns = tiling.walk.columns.extent;
  const auto is_one_run = [&](const Strides& strides) {
    return strides.row == 0 || strides.row == (strides.column == 0 ? 1 : columns);
  };
  return columns * element_bytes < longest_row_bytes && tiling.y.strides.row == columns &&
         is_one_run(tiling.a.strides) && is_one_run(tiling.b.strides);
}

void size_input(InputPlan& plan, const Largest& largest) {
  const Tile& tile = largest.tile;
  const std::int64_t size = largest.element_bytes;
  const bool repeats_rows = plan.strides.row == 0 && tile.rows > 1;
  plan.spread_bytes = plan.index_bytes = 0;
  if (plan.strides.column != 0 && !repeats_rows) {
    plan.plane_pitch = largest.walk.plane_pitch;
    plan.buffer_bytes = buffer_for(largest.room(), size);
    return;
  }
  const bool gathers = largest.walk.pitch * size % block_bytes != 0;
  const std::int64_t row_bytes = plan.strides.column != 0 ? tile.columns * size : block_bytes;
  const std::int64_t rows = plan.strides.row == 0 ? 1 : tile.rows;
  const std::int64_t plane_bytes =
      round_up(rows * (gathers && plan.strides.column == 0 ? size : row_bytes), block_bytes);
  plan.plane_pitch = plane_bytes / size;
  plan.buffer_bytes = buffer_for(tile.planes, plane_bytes);
  // The offsets are made with the help of the buffer that they then fill.
  plan.spread_bytes = buffer_for(largest.room(), gathers ? sizeof(std::int32_t) : size);
  if (gathers) plan.index_bytes = buffer_for(tile.rows * tile.columns, sizeof(std::int32_t));
}

/// A value for each row, then a block for each. A strided copy must start each value on a block.
void size_statistic(OutputPlan& plan, const Largest& largest) {
  const std::int64_t rows = round_up(largest.tile.rows, block_floats);
  const bool is_strided = plan.strides.row != 1;
  plan.buffer_bytes = buffer_for(rows, sizeof(float) + block_bytes);
  plan.start = is_strided ? rows : 0;
  plan.pitch = is_strided ? block_floats : 1;
}

/// A call reads its two sources in one cycle only from opposite halves of the banks. Added to a
/// buffer, this moves all later ones to the other half.
constexpr std::uint32_t half_turn = bank_period / 2;

void size_gate_work(GateTiling& tiling, const GateFormula& formula, const Largest& largest) {
  const std::uint32_t floats =
      largest.element_bytes < 4 ? buffer_for(largest.room(), sizeof(float)) : 0;
  const bool has_own_result = formula.arch22.has_own_result;
  tiling.work_bytes[wide_a] = floats + (has_own_result ? 0 : half_turn);
  tiling.work_bytes[wide_b] = floats + (has_own_result ? half_turn : 0);
  tiling.work_bytes[wide_y] = has_own_result ? floats : 0;
  tiling.work_bytes[zero_bits] = formula.arch22.has_mask ? buffer_for(largest.room() / 8, 1) : 0;
}

void size_norm_work(LayerNormTiling& tiling, const Largest& largest) {
  const std::uint32_t floats = buffer_for(largest.room(), sizeof(float));
  const std::int64_t block_sums =
      round_up(ceil_div(largest.tile.columns, block_floats), block_floats);
  // The input alone lies on the other half, as it is combined with everything else.
  tiling.sums_bytes += half_turn;
  tiling.work_bytes[norm_input] = floats + half_turn;
  tiling.work_bytes[temporary] = floats;
  tiling.work_bytes[wide_z] = tiling.z.buffers != 0 && largest.element_bytes < 4 ? floats : 0;
  tiling.work_bytes[partial_sums] = buffer_for(largest.tile.rows * block_sums, sizeof(float));
  tiling.work_bytes[root_widths] = buffer_for(largest.tile.rows, sizeof(float));
}

VectorWork gate_work(const GateTiling& tiling, const GateFormula& formula) {
  const Strides& b = tiling.b.strides;
  const bool keeps_b = b.row == 0 && (b.column == 0 || tiling.walk.rows.extent > 1);
  const auto& own = formula.arch22;
  VectorWork work{keeps_b ? own.kept_repeat_cycles : own.repeat_cycles, own.tile_cycles};
  for (const InputPlan* input : {&tiling.a, &tiling.b}) {
    if (input->index_bytes != 0 && input->strides.row != 0) work.repeat_cycles += 13;  // Gather.
  }
  return work;
}

VectorWork norm_work(const LayerNormTiling& tiling) {
  return {7.5 + (tiling.z.buffers != 0 ? 8 : 0) + (tiling.has_mean ? 3.5 : 0), 500};
}

}  // namespace

const Architecture architecture{
    /*reads_strided_columns=*/false,
    /*max_norm_columns=*/INT32_MAX,
    /*max_norm_rows=*/255 * block_floats,  // One Brcb.
    /*narrow_norm_buffers=*/1,
    /*speeds=*/{235, 48, 820},
    joins_rows,
    size_input,
    size_statistic,
    size_gate_work,
    size_norm_work,
    gate_work,
    norm_work,
};

}  // namespace fusedops::ascend::arch22
