#include "ascend/op_host/architecture.h"
#include "ascend/op_kernel/arch22/work.h"

namespace fusedops::ascend::arch22 {
namespace {

constexpr std::int64_t block_floats = block_bytes / sizeof(float);

/// Padding a short row to a block wastes most of every repeat and makes a burst of each row. Rows
/// can be joined if each tensor's part of a tile is one run of memory.
bool joins_rows(const BinaryTiling& tiling, std::int64_t element_bytes) {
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
  const std::uint32_t plane_bytes =
      gathers && plan.strides.column == 0 ? buffer_for(rows, size) : buffer_for(rows, row_bytes);
  plan.plane_pitch = plane_bytes / size;
  plan.buffer_bytes = tile.planes * plane_bytes;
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

void size_binary_work(BinaryTiling& tiling, core::BinaryOp op, const Largest& largest) {
  const bool widens = largest.element_bytes < 4;
  for (const BinaryWork buffer : {wide_a, wide_b, wide_y}) {
    tiling.work_bytes[buffer] = widens ? buffer_for(largest.room(), sizeof(float)) : 0;
  }
  tiling.work_bytes[zero_bits] =
      op == core::BinaryOp::mul_no_nan ? buffer_for(largest.room() / 8, 1) : 0;
}

void size_norm_work(LayerNormTiling& tiling, const Largest& largest) {
  const std::uint32_t floats = buffer_for(largest.room(), sizeof(float));
  const std::int64_t block_sums =
      round_up(ceil_div(largest.tile.columns, block_floats), block_floats);
  tiling.work_bytes[norm_input] = floats;
  tiling.work_bytes[temporary] = floats;
  tiling.work_bytes[wide_z] = tiling.z.buffers != 0 && largest.element_bytes < 4 ? floats : 0;
  tiling.work_bytes[partial_sums] = buffer_for(largest.tile.rows * block_sums, sizeof(float));
}

}  // namespace

const Architecture architecture{
    /*reads_strided_columns=*/false,
    /*max_norm_columns=*/INT32_MAX,
    /*max_norm_rows=*/255 * block_floats,  // One Brcb.
    joins_rows,
    size_input,
    size_statistic,
    size_binary_work,
    size_norm_work,
};

}  // namespace fusedops::ascend::arch22
