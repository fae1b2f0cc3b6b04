#include <algorithm>
#include <cmath>
#include <numeric>

#include "ascend/op_host/tiling.h"
#include "ascend/op_host/walk.h"
#include "core/float_mode.h"

namespace fusedops::ascend {
namespace {

using ops::LayerNormProblem;

void set_formula(LayerNormTiling& tiling, const LayerNormProblem& problem) {
  const LayerNormOptions& options = problem.options;
  if (problem.z.data != nullptr) {
    (options.norm_before_gate ? tiling.gate_last : tiling.gate_first) =
        options.gate == Gate::silu ? GateKind::silu : GateKind::sigmoid;
  }
  tiling.has_mean = !options.is_rms_norm;
  tiling.checks_weights = (tiling.gate_last != GateKind::none || problem.bias.data != nullptr) &&
                          problem.weight_dtype != DType::float16;
  tiling.weight_factor = std::abs(options.weight_offset) < ops::heavy_weight ? 1 : 0.5F;
  tiling.weight_offset = options.weight_offset * tiling.weight_factor;

  const auto width = static_cast<double>(problem.width);
  tiling.width = static_cast<float>(width);
  tiling.root_width = static_cast<float>(std::sqrt(width));
  tiling.eps = static_cast<float>(options.eps * width);
  tiling.eps_fraction = static_cast<float>(std::frexp(options.eps, &tiling.eps_exponent) * width);
  tiling.rstd_of_eps = static_cast<float>(1 / std::sqrt(options.eps));
  tiling.least_squares = tiling.width / (ops::greatest_rstd * ops::greatest_rstd);
}

void assign_norm_axes(LayerNormTiling& tiling, const LayerNormProblem& p) {
  const std::int64_t size = element_size(p.dtype);
  const std::int64_t weight_size = element_size(p.weight_dtype);
  Axis columns{p.width, {p.y.stride, p.x.stride, p.z.stride, p.weight.stride, p.bias.stride, 0, 0}};
  if (p.width == 1) std::fill_n(columns.strides.begin(), 5, 1);

  std::vector<Axis> axes;
  for (std::size_t level = 0; level < p.loops.depth(); ++level) {
    const auto& stride = p.loops[level].stride;
    const std::int64_t parameters = stride[LayerNormProblem::of_group] * p.width;
    const std::int64_t statistics = stride[LayerNormProblem::of_stats];
    axes.push_back(
        {p.loops[level].extent,
         {stride[LayerNormProblem::of_y], stride[LayerNormProblem::of_x],
          stride[LayerNormProblem::of_z], parameters * p.weight.stride, parameters * p.bias.stride,
          statistics * p.mean.stride, statistics * p.rstd.stride}});
  }
  // The loop over a row's groups goes outermost, so that a core changes its weights least often.
  if (p.groups > 1) std::rotate(axes.begin(), axes.begin() + 1, axes.end());
  // A tile has only one plane, so its rows alone must make a large copy.
  constexpr std::int64_t enough_bytes = 16384;
  assign_axes(tiling.walk, columns, axes,
              {{&tiling.y.strides, size},
               {&tiling.x.strides, size},
               {&tiling.z.strides, size},
               {&tiling.weight.strides, weight_size},
               {&tiling.bias.strides, weight_size},
               {&tiling.mean.strides, sizeof(float), false},
               {&tiling.rstd.strides, sizeof(float), false}},
              enough_bytes);
}

void lay_out(LayerNormTiling& tiling, const LayerNormProblem& problem, const Architecture& arch,
             const Tile& tile, std::int64_t chunks) {
  Walk& walk = tiling.walk;
  const std::int64_t size = element_size(problem.dtype);
  set_pitches(walk, tile, size, false);
  const Largest largest{walk, tile, size};

  tiling.x.buffers = size < 4 ? arch.narrow_norm_buffers : 2;
  arch.size_input(tiling.x, largest);
  if (problem.z.data != nullptr) {
    tiling.z.buffers = tiling.x.buffers;
    arch.size_input(tiling.z, largest);
  }
  const bool are_shared = tiling.weight.strides.row == 0 && tiling.bias.strides.row == 0;
  tiling.parameter_rows = are_shared ? arch.parameter_copies(tile) : tile.rows;
  const Largest wide{walk, tile_of(tile.columns, tiling.parameter_rows), sizeof(float)};
  tiling.parameter_bytes = buffer_for(wide.room(), sizeof(float));
  for (InputPlan* plan : {&tiling.weight, &tiling.bias}) {
    if (plan == &tiling.bias && problem.bias.data == nullptr) break;
    const Largest part{walk, tile_of(tile.columns, plan->strides.row == 0 ? 1 : tile.rows),
                       element_size(problem.weight_dtype)};
    // A second buffer pays only if every tile has weights of its own.
    plan->buffers = chunks > 1 || part.tile.rows > 1 ? 2 : 1;
    arch.size_input(*plan, part);
  }

  tiling.y = {
      tiling.y.strides, tiling.x.buffers, buffer_for(largest.room(), size), 0, walk.pitch, 1};
  tiling.mean.buffers = tiling.rstd.buffers = 2;
  tiling.mean.is_stored = problem.mean.data != nullptr ? 1 : 0;
  tiling.rstd.is_stored = problem.rstd.data != nullptr ? 1 : 0;
  if (tiling.has_mean) arch.size_statistic(tiling.mean, largest);
  arch.size_statistic(tiling.rstd, largest);
  // A sum for each row, or a block for each bit of the chunk count.
  tiling.sums_bytes =
      chunks > 1 ? buffer_for(64, block_bytes) : buffer_for(tile.rows, sizeof(float));
  arch.size_norm_work(tiling, largest);
}

/// The chunks fix the order of a group's sums, so they must not depend on the strides or the rows.
/// They are sized for dense tensors, with room to spare for what broadcast ones need more.
Split split_into_chunks(const LayerNormTiling& formula, const LayerNormProblem& problem,
                        const Architecture& arch, const Chip& chip) {
  constexpr std::int64_t spare_bytes = 8 * bank_period;
  LayerNormTiling dense = formula;
  for (InputPlan* plan : {&dense.x, &dense.z, &dense.weight, &dense.bias}) {
    plan->strides = {1, 0, {}};
  }
  const auto fits = [&](std::int64_t columns, std::int64_t chunks) {
    if (columns > std::min<std::int64_t>(arch.max_norm_columns, chip.ub_bytes)) return false;
    lay_out(dense, problem, arch, tile_of(columns), chunks);
    return ub_bytes(dense) + spare_bytes <= chip.ub_bytes;
  };
  const std::int64_t line = line_bytes / element_size(problem.dtype);
  if (fits(problem.width, 1)) return split(problem.width, line, 1);
  const std::int64_t lines = ceil_div(problem.width, line);
  const std::int64_t most =
      largest_that(lines - 1, [&](std::int64_t n) { return fits(n * line, 2); });
  return split(problem.width, line, ceil_div(lines, most));
}

}  // namespace

std::int64_t ub_bytes(const LayerNormTiling& tiling) {
  const std::int64_t parameters = tiling.bias.buffers != 0 ? 2 : 1;
  return std::accumulate(std::begin(tiling.work_bytes), std::end(tiling.work_bytes),
                         ub_bytes(tiling.x) + ub_bytes(tiling.z) + ub_bytes(tiling.weight) +
                             ub_bytes(tiling.bias) + ub_bytes(tiling.y) + ub_bytes(tiling.mean) +
                             ub_bytes(tiling.rstd) + parameters * tiling.parameter_bytes +
                             tiling.sums_bytes + check_bytes);
}

Tiling<LayerNormTiling> tile_norm(const LayerNormProblem& problem, const Chip& chip) {
  const core::DefaultFloatMode mode;
  const Architecture& arch = architecture_of(chip.arch);
  LayerNormTiling tiling{};
  Walk& walk = tiling.walk;
  set_formula(tiling, problem);
  assign_norm_axes(tiling, problem);

  walk.columns = split_into_chunks(tiling, problem, arch, chip);
  const std::int64_t chunks = walk.columns.parts;
  const std::int64_t size = element_size(problem.dtype);
  split_rows(walk, size, std::min(max_bursts, arch.max_norm_rows), [&](std::int64_t n) {
    lay_out(tiling, problem, arch, tile_of(problem.width, n), chunks);
    return ub_bytes(tiling) <= chip.ub_bytes;
  });
  walk.planes = split(walk.planes.extent, 1, walk.planes.extent);

  const auto elements = static_cast<double>(problem.loops.size() * problem.width);
  const double bytes = elements * static_cast<double>(size);
  VectorWork work = arch.norm_work(tiling);
  work.repeat_cycles *=
      std::max(1.0, 64 / static_cast<double>(problem.width));  // A row is a repeat at least.
  const Effort effort{elements, problem.z.data != nullptr ? 2 * bytes : bytes, bytes, work};
  share_out(walk, effort, chip, false);
  lay_out(tiling, problem, arch, largest_tile(walk), chunks);
  for (InputPlan* input : {&tiling.x, &tiling.z}) {
    plan_reuse(*input, effort, walk, size);
    if (chunks > 1) input->skips_l2 = 0;  // Each pass reads it again.
  }
  const std::uint64_t key =
      key_of(problem.dtype) + (problem.weight_dtype != problem.dtype ? 10 : 0);
  return {static_cast<std::uint32_t>(walk.tiles.parts), key, tiling};
}

}  // namespace fusedops::ascend
