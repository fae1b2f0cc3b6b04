#include <algorithm>
#include <cmath>
#include <numeric>

#include "ascend/op_host/tiling.h"
#include "ascend/op_host/walk.h"
#include "core/float_mode.h"

namespace fusedops::ascend {
namespace {

using ops::LayerNormProblem;

static_assert(int8_top == ops::top_of(DType::int8) && least_scale == ops::least_scale);

void set_formula(LayerNormTiling& tiling, const LayerNormProblem& problem) {
  const LayerNormOptions& options = problem.options;
  if (problem.z.data != nullptr) {
    (options.norm_before_gate ? tiling.gate_last : tiling.gate_first) =
        options.gate == Gate::silu ? GateKind::silu : GateKind::sigmoid;
  }
  tiling.has_residual = problem.has_residual();
  tiling.has_float_smooth = problem.smooth_dtype != problem.dtype;
  if (problem.quantises()) tiling.top = ops::top_of(problem.y_dtype);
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
  using P = LayerNormProblem;
  const std::int64_t size = element_size(p.dtype);
  const std::int64_t weight_size = element_size(p.weight_dtype);
  const std::int64_t second = (p.has_residual() ? p.residual : p.z).stride;
  Axis columns{p.width,
               {p.x.stride, second, p.y.stride, p.sum.stride, p.weight.stride, p.bias.stride,
                p.smooth.stride, 0, 0, 0}};
  if (p.width == 1) std::fill_n(columns.strides.begin(), 7, 1);

  std::vector<Axis> axes;
  for (std::size_t level = 0; level < p.loops.depth(); ++level) {
    const auto& stride = p.loops[level].stride;
    const std::int64_t parameters = stride[P::of_group] * p.width;
    const std::int64_t statistics = stride[P::of_stats];
    axes.push_back(
        {p.loops[level].extent,
         {stride[P::of_x], stride[P::of_z], stride[P::of_y], stride[P::of_sum],
          parameters * p.weight.stride, parameters * p.bias.stride, 0, statistics * p.mean.stride,
          statistics * p.rstd.stride, statistics * p.scale.stride}});
  }
  // The loop over a row's groups goes outermost, so that a core changes its weights least often.
  if (p.groups > 1) std::rotate(axes.begin(), axes.begin() + 1, axes.end());
  // A tile has only one plane, so its rows alone must make a large copy.
  constexpr std::int64_t enough_bytes = 16384;
  assign_axes(tiling.walk, columns, axes,
              {{&tiling.x.strides, size},
               {&tiling.z.strides, size},
               {&tiling.y.strides, element_size(p.y_dtype)},
               {&tiling.sum.strides, size},
               {&tiling.weight.strides, weight_size},
               {&tiling.bias.strides, weight_size},
               {&tiling.smooth.strides, element_size(p.smooth_dtype)},
               {&tiling.mean.strides, sizeof(float), false},
               {&tiling.rstd.strides, sizeof(float), false},
               {&tiling.scale.strides, sizeof(float), false}},
              enough_bytes);
}

/// Sizes the buffers in UB for a tile.
struct Layout {
  void operator()(LayerNormTiling& tiling, const Tile& tile, std::int64_t chunks) const {
    set_pitches(tiling.walk, tile, element_size(problem.y_dtype), false);
    const Largest largest{tiling.walk, tile, element_size(problem.dtype)};
    size_streams(tiling, largest);
    size_parameters(tiling, tile, chunks);
    if (problem.normalises()) {
      size_statistic(tiling.rstd, problem.rstd, largest);
      if (tiling.has_mean) size_statistic(tiling.mean, problem.mean, largest);
      // A sum for each row, or a block for each bit of the chunk count.
      tiling.sums_bytes =
          chunks > 1 ? buffer_for(64, block_bytes) : buffer_for(tile.rows, sizeof(float));
      arch.size_norm_work(tiling, largest);
    } else {
      // Beyond two thirds of UB, the row would leave too little for its chunks.
      tiling.holds_rows = chunks == 1 || problem.width <= ub_bytes / 6;
      const bool holds_more = chunks > 1 && tiling.holds_rows;
      tiling.held_bytes = buffer_for(holds_more ? problem.width : largest.room(), sizeof(float));
    }
    if (!problem.quantises()) return;
    size_statistic(tiling.scale, problem.scale, largest);
    arch.size_quant_work(tiling, largest);
  }

  [[nodiscard]] bool fits(LayerNormTiling& tiling, const Tile& tile, std::int64_t chunks,
                          std::int64_t spare_bytes = 0) const {
    (*this)(tiling, tile, chunks);
    return ascend::ub_bytes(tiling) + spare_bytes <= ub_bytes;
  }

  void size_streams(LayerNormTiling& tiling, const Largest& largest) const {
    const std::int64_t size = largest.element_bytes;
    const std::uint32_t usual = size < 4 ? arch.narrow_norm_buffers : 2;
    const std::uint32_t buffers = is_lean ? 1 : usual;
    const auto size_output = [&](OutputPlan& plan, std::int64_t bytes) {
      plan = {plan.strides, buffers, buffer_for(largest.room(), bytes), 0, tiling.walk.pitch, 1};
    };
    tiling.x.buffers = buffers;
    arch.size_input(tiling.x, largest);
    if (tiling.is_gated() || tiling.has_residual) {
      tiling.z.buffers = buffers;
      arch.size_input(tiling.z, largest);
    }
    size_output(tiling.y, element_size(problem.y_dtype));
    if (tiling.has_residual) size_output(tiling.sum, size);
  }

  void size_parameters(LayerNormTiling& tiling, const Tile& tile, std::int64_t chunks) const {
    const bool are_shared = tiling.weight.strides.row == 0 && tiling.bias.strides.row == 0;
    tiling.parameter_rows = are_shared ? arch.parameter_copies(tile) : tile.rows;
    const Largest wide{tiling.walk, tile_of(tile.columns, tiling.parameter_rows), sizeof(float)};
    tiling.parameter_bytes = buffer_for(wide.room(), sizeof(float));
    const auto size = [&](InputPlan& plan, ops::Strided<const void> tensor, DType dtype) {
      if (tensor.data == nullptr) return;
      const Largest part{tiling.walk, tile_of(tile.columns, plan.strides.row == 0 ? 1 : tile.rows),
                         element_size(dtype)};
      // A second buffer pays only if every tile has weights of its own.
      plan.buffers = chunks > 1 || part.tile.rows > 1 ? 2 : 1;
      arch.size_input(plan, part);
    };
    size(tiling.weight, problem.weight, problem.weight_dtype);
    size(tiling.bias, problem.bias, problem.weight_dtype);
    size(tiling.smooth, problem.smooth, problem.smooth_dtype);
  }

  void size_statistic(OutputPlan& plan, ops::Strided<float> tensor, const Largest& largest) const {
    plan.buffers = 2;
    plan.is_stored = tensor.data != nullptr ? 1 : 0;
    arch.size_statistic(plan, largest);
  }

  const LayerNormProblem& problem;
  const Architecture& arch;
  std::int64_t ub_bytes;
  bool is_lean = false;  ///< With one buffer for each large tensor, to spare a row its chunks.
};

/// The chunks fix the order of a group's sums, so they must not depend on the strides or the rows,
/// nor on a residual. They are sized for dense tensors, with room to spare for what broadcast ones
/// need more.
Split split_into_chunks(LayerNormTiling dense, const Layout& layout) {
  constexpr std::int64_t spare_bytes = 8 * bank_period;
  const LayerNormProblem& problem = layout.problem;
  for (InputPlan* plan : {&dense.x, &dense.z, &dense.weight, &dense.bias, &dense.smooth}) {
    plan->strides = {1, 0, {}};
  }
  LayerNormTiling added = dense;
  dense.has_residual = false;
  added.has_residual = !dense.is_gated() && !dense.has_mean && problem.bias.data == nullptr;
  Layout lean = layout;
  lean.is_lean = true;
  const auto fits = [&](std::int64_t columns, std::int64_t chunks) {
    return columns <= std::min(layout.arch.max_norm_columns, layout.ub_bytes) &&
           layout.fits(dense, tile_of(columns), chunks, spare_bytes) &&
           (!added.has_residual || lean.fits(added, tile_of(columns), chunks, spare_bytes));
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
  std::int64_t bytes = std::accumulate(std::begin(tiling.work_bytes), std::end(tiling.work_bytes),
                                       ub_bytes(tiling.x) + ub_bytes(tiling.z) + tiling.sums_bytes +
                                           tiling.peak_bytes + tiling.held_bytes +
                                           (tiling.weight.buffers != 0 ? check_bytes : 0));
  for (const InputPlan* plan : {&tiling.weight, &tiling.bias, &tiling.smooth}) {
    if (plan->buffers != 0) bytes += ub_bytes(*plan) + tiling.parameter_bytes;
  }
  for (const auto* plan : {&tiling.y, &tiling.sum, &tiling.mean, &tiling.rstd, &tiling.scale}) {
    bytes += ub_bytes(*plan);
  }
  return bytes;
}

Tiling<LayerNormTiling> tile_norm(const LayerNormProblem& problem, const Chip& chip) {
  const core::DefaultFloatMode mode;
  const Architecture& arch = architecture_of(chip.arch);
  LayerNormTiling tiling{};
  Walk& walk = tiling.walk;
  set_formula(tiling, problem);
  assign_norm_axes(tiling, problem);

  Layout layout{problem, arch, chip.ub_bytes};
  walk.columns = split_into_chunks(tiling, layout);
  const std::int64_t chunks = walk.columns.parts;
  layout.is_lean = !layout.fits(tiling, tile_of(walk.columns.length(0)), chunks);
  const std::int64_t size = element_size(problem.dtype);
  const std::int64_t most_rows = problem.quantises() ? arch.max_quantised_rows : arch.max_norm_rows;
  split_rows(walk, size, std::min(max_bursts, most_rows), [&](std::int64_t n) {
    return layout.fits(tiling, tile_of(walk.columns.length(0), n), chunks);
  });
  walk.planes = split(walk.planes.extent, 1, walk.planes.extent);

  const auto elements = static_cast<double>(problem.loops.size() * problem.width);
  const double bytes = elements * static_cast<double>(size);
  VectorWork work = arch.norm_work(tiling);
  work.repeat_cycles *=
      std::max(1.0, 64 / static_cast<double>(problem.width));  // A row is a repeat at least.
  const double written = elements * static_cast<double>(element_size(problem.y_dtype));
  const Effort effort{elements, tiling.z.buffers != 0 ? 2 * bytes : bytes,
                      written + (tiling.has_residual ? bytes : 0), work};
  share_out(walk, effort, chip, false);
  layout(tiling, largest_tile(walk), chunks);
  for (InputPlan* input : {&tiling.x, &tiling.z}) {
    plan_reuse(*input, effort, walk, size);
    if (chunks > 1 && !tiling.holds_rows) input->skips_l2 = 0;  // Each pass reads it again.
  }
  const std::uint64_t key =
      key_of(problem.dtype) + (problem.weight_dtype != problem.dtype ? 10 : 0);
  return {static_cast<std::uint32_t>(walk.tiles.parts), key, tiling};
}

}  // namespace fusedops::ascend
