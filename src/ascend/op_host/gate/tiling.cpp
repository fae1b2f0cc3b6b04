#include <algorithm>
#include <numeric>

#include "ascend/op_host/tiling.h"
#include "ascend/op_host/walk.h"

namespace fusedops::ascend {
namespace {

using ops::GateProblem;

/// The innermost loop is the columns if the copies can follow it. Otherwise rows have one element.
void assign_gate_axes(GateTiling& tiling, const GateProblem& problem, const Architecture& arch) {
  const std::int64_t size = element_size(problem.dtype);
  std::vector<Axis> axes;
  for (std::size_t level = 0; level < problem.loops.depth(); ++level) {
    const auto& loop = problem.loops[level];
    axes.push_back({loop.extent, {loop.stride.begin(), loop.stride.end()}});
  }
  const std::int64_t widest_step = arch.reads_strided_columns ? UINT32_MAX / size : 1;
  Axis columns{1, {1, 1, 1}};
  if (!axes.empty() && axes[0].strides[GateProblem::of_out] == 1 &&
      *std::max_element(axes[0].strides.begin(), axes[0].strides.end()) <= widest_step) {
    columns = axes[0];
    axes.erase(axes.begin());
  }
  assign_axes(tiling.walk, columns, axes,
              {{&tiling.y.strides, size}, {&tiling.a.strides, size}, {&tiling.b.strides, size}},
              /*enough_bytes=*/4096);
}

}  // namespace

std::int64_t ub_bytes(const GateTiling& tiling) {
  return std::accumulate(std::begin(tiling.work_bytes), std::end(tiling.work_bytes),
                         ub_bytes(tiling.a) + ub_bytes(tiling.b) + ub_bytes(tiling.y));
}

Tiling<GateTiling> tile_gate(const GateProblem& problem, const Chip& chip) {
  const Architecture& arch = architecture_of(chip.arch);
  const std::int64_t size = element_size(problem.dtype);
  const GateFormula& formula = formula_of(*problem.op);
  GateTiling tiling{};
  Walk& walk = tiling.walk;
  assign_gate_axes(tiling, problem, arch);
  const std::int64_t columns = walk.columns.extent;
  const std::int64_t rows = walk.rows.extent;
  const bool joins_rows = columns * size % block_bytes != 0 && arch.joins_rows(tiling, size);

  const auto lay_out = [&](const Tile& tile) {
    set_pitches(walk, tile, size, joins_rows);
    const Largest largest{walk, tile, size};
    for (InputPlan* input : {&tiling.a, &tiling.b}) {
      input->buffers = 2;
      arch.size_input(*input, largest);
    }
    tiling.y = {tiling.y.strides, 2, buffer_for(largest.room(), size), 0, walk.pitch, 1};
    arch.size_gate_work(tiling, formula, largest);
  };
  const auto fits = [&](std::int64_t tile_columns, std::int64_t tile_rows, std::int64_t planes) {
    if (tile_columns > chip.ub_bytes / tile_rows / planes) return false;
    lay_out(tile_of(tile_columns, tile_rows, planes));
    return ub_bytes(tiling) <= chip.ub_bytes;
  };

  // The largest tile: part of a row, else whole rows, else whole planes.
  const std::int64_t line = line_bytes / size;
  const std::int64_t lines = largest_that(ceil_div(columns, line), [&](std::int64_t n) {
    return fits(std::min(n * line, columns), 1, 1);
  });
  walk.columns = split(columns, line, ceil_div(ceil_div(columns, line), lines));
  split_rows(walk, size, max_bursts, [&](std::int64_t n) { return fits(columns, n, 1); });
  const bool whole_planes = walk.columns.parts == 1 && walk.rows.parts == 1;
  const std::int64_t planes = largest_that(whole_planes ? walk.planes.extent : 1,
                                           [&](std::int64_t n) { return fits(columns, rows, n); });
  walk.planes = split(walk.planes.extent, 1, ceil_div(walk.planes.extent, planes));

  const auto bytes = [&](const Strides& strides) {
    return distinct_elements(walk, strides) * static_cast<double>(size);
  };
  lay_out(largest_tile(walk));
  const Effort effort{static_cast<double>(problem.loops.size()),
                      bytes(tiling.a.strides) + bytes(tiling.b.strides), bytes(tiling.y.strides),
                      arch.gate_work(tiling, formula)};
  share_out(walk, effort, chip, true);
  lay_out(largest_tile(walk));
  for (InputPlan* input : {&tiling.a, &tiling.b}) plan_reuse(*input, effort, walk, size);
  const auto is_column = [](const Strides& strides) {
    return strides.column == 0 && strides.row != 0;
  };
  walk.columns_first = is_column(tiling.a.strides) || is_column(tiling.b.strides) ? 1 : 0;
  return {static_cast<std::uint32_t>(walk.tiles.parts), key_of(problem.dtype), tiling};
}

}  // namespace fusedops::ascend
