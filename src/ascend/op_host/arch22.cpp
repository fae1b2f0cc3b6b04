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

/// Weights take a call for each row, or for each repeat of a row. Where both are many, copies pay.
std::uint32_t parameter_copies(const Tile& tile) {
  constexpr std::int64_t calls = 3;
  const std::int64_t otherwise = std::min<std::int64_t>(tile.rows, ceil_div(tile.columns, 64));
  return otherwise > 2 * calls ? ceil_div(tile.rows, calls) : 1;
}

/// A value for each row. A strided copy must start each on a block, and those follow.
void size_statistic(OutputPlan& plan, const Largest& largest) {
  const std::int64_t rows = round_up(largest.tile.rows, block_floats);
  const bool is_strided = plan.is_stored != 0 && plan.strides.row != 1 && largest.tile.rows > 1;
  plan.buffer_bytes = buffer_for(rows, sizeof(float) + (is_strided ? block_bytes : 0));
  plan.start = is_strided ? rows : 0;
  plan.pitch = is_strided ? block_floats : 1;
}

/// A call reads its two sources in one cycle only from opposite halves of the banks. Added to a
/// buffer, this moves all later ones to the other half.
constexpr std::uint32_t half_turn = bank_period / 2;

void size_gate_work(GateTiling& tiling, const GateFormula& formula, const Largest& largest) {
  const std::uint32_t always = buffer_for(largest.room(), sizeof(float));
  const std::uint32_t floats = largest.element_bytes < 4 ? always : 0;
  const bool has_own_result = formula.arch22.has_own_result;
  const std::uint32_t inputs = formula.arch22.changes_inputs ? always : floats;
  tiling.work_bytes[wide_a] = inputs + (has_own_result ? 0 : half_turn);
  tiling.work_bytes[wide_b] = inputs + (has_own_result ? half_turn : 0);
  tiling.work_bytes[gate_spare] = is_erf_gelu(tiling) ? always : 0;
  tiling.work_bytes[wide_y] = has_own_result ? floats : 0;
  tiling.work_bytes[zero_bits] = formula.arch22.has_mask ? buffer_for(largest.room() / 8, 1) : 0;
}

void size_norm_work(LayerNormTiling& tiling, const Largest& largest) {
  const Walk& walk = largest.walk;
  const Tile& tile = largest.tile;
  const std::uint32_t floats = buffer_for(largest.room(), sizeof(float));
  const bool folds = folds_squares(tiling, largest.element_bytes);
  if (tiling.gate_last != GateKind::none) tiling.y.buffer_bytes = floats;  // It takes z first.
  tiling.work_bytes[norm_spare] = buffer_for(largest.room() / (folds ? 2 : 1), sizeof(float));
  // The result alone lies on the other half, as it is combined with everything else.
  tiling.sums_bytes += half_turn;
  tiling.work_bytes[norm_result] = floats + half_turn;

  const bool sums_in_place = tile.columns == walk.columns.extent && tile.columns % 64 == 0;
  const std::int64_t partials =
      ceil_div(tile.columns, (sums_in_place ? 64 : 8) * (folds && !tiling.has_mean ? 2 : 1));
  tiling.work_bytes[partial_sums] =
      buffer_for(tile.rows * round_up(partials, block_floats), sizeof(float));
  tiling.work_bytes[roots] = buffer_for(2 * round_up(tile.rows, 64), sizeof(float));
  const bool gathers = has_whole_pairs(walk, largest.element_bytes) && tile.rows > few_rows &&
                       tile.columns > pair_floats;
  tiling.work_bytes[pair_offsets] = gathers ? buffer_for(largest.room() / pair_floats, 4) : 0;
}

void size_quant_work(LayerNormTiling& tiling, const Largest& largest) {
  const Tile& tile = largest.tile;
  std::uint32_t& spare = tiling.work_bytes[norm_spare];
  const bool is_gate = tiling.weight.buffers == 0;
  if (is_gate) spare = buffer_for(largest.room(), sizeof(float));
  const auto measured =
      static_cast<std::uint32_t>(tiling.holds_rows ? largest.walk.columns.extent : tile.columns);
  spare = std::max(spare, buffer_for(2 * least_values_at(tile.rows, measured), sizeof(float)));
  if (tile.columns <= block_floats) {  // Such sums read eight rows at once, at q's wider pitch.
    const std::int64_t floats = round_up(tile.rows, block_floats) * largest.walk.pitch;
    spare = std::max(spare, buffer_for(floats, sizeof(float)));
    if (!is_gate) tiling.work_bytes[norm_result] = buffer_for(floats, sizeof(float)) + half_turn;
  }
  if (is_gate) {  // As a norm's result, y alone lies on the other half.
    spare += half_turn;
    tiling.held_bytes += half_turn;
  }
  tiling.peak_bytes = buffer_for(peak_floats * round_up(tile.rows, block_floats), sizeof(float));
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
  if (tiling.weight.buffers == 0) return {13, 420};
  const double gated = tiling.is_gated() ? 1 : 0;
  const double centered = tiling.has_mean ? 1 : 0;
  const double added = tiling.has_residual ? 1 : 0;
  const double quantised = tiling.top != 0 ? 1 : 0;
  return {6.2 + 8 * gated + 3.2 * centered + 4 * added + 4 * quantised,
          370 + 160 * gated + 130 * centered + 130 * added + 260 * quantised};
}

}  // namespace

const Architecture architecture{
    /*reads_strided_columns=*/false,
    /*shifts_evens=*/true,
    /*max_norm_columns=*/INT32_MAX,
    /*max_norm_rows=*/255 * block_floats,  // One Brcb.
    /*max_quantised_rows=*/255,            // One WholeReduceMax.
    /*has_float8=*/false,
    /*narrow_norm_buffers=*/1,
    /*speeds=*/{70, 360, 102, 56, 810, 500},
    joins_rows,
    size_input,
    parameter_copies,
    size_statistic,
    size_gate_work,
    size_norm_work,
    size_quant_work,
    gate_work,
    norm_work,
};

}  // namespace fusedops::ascend::arch22
