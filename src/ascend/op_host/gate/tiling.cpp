#include <algorithm>
#include <numeric>

#include "ascend/op_host/tiling.h"
#include "ascend/op_host/walk.h"
#include "ops/gate/gelu.h"

namespace fusedops::ascend {
namespace {

using ops::GateProblem;

/// Whether the input is one of two interleaved halves, in rows that are worth a copy each.
bool takes_evens(const GateProblem& problem, GateProblem::Tensor input) {
  const auto& [columns, strides] = problem.loops[0];
  bool is_half = columns >= 64 && strides[input] == 2 && strides[GateProblem::of_out] == 1;
  for (std::size_t level = 1; level < problem.loops.depth(); ++level) {
    is_half = is_half && problem.loops[level].stride[input] >= 2 * columns;
  }
  return is_half;
}

/// Evens that are shifted into floats leave their buffer at once, so one is enough.
void size_evens(InputPlan& plan, const Largest& largest, bool are_shifted) {
  plan.takes_evens = 1;
  plan.buffers = are_shifted ? 1 : 2;
  plan.plane_pitch = 2 * largest.walk.plane_pitch;
  plan.buffer_bytes = buffer_for(2 * largest.room(), largest.element_bytes);
  plan.evens_bytes = are_shifted ? 0 : buffer_for(largest.room(), largest.element_bytes);
}

/// As each formula's kernel takes them. It has exp(-t) to find, so t's factors are negated.
void set_constants(GateTiling& tiling, const GateProblem& problem) {
  const auto add = [&](float value) { tiling.constants[tiling.constant_count++] = value; };
  const auto add_terms = [&](const auto& terms) {
    add(ops::gelu_most_square);
    std::for_each(terms.rbegin(), terms.rend(), [&](float term) { add(-term); });
  };
  const auto& [limit, alpha, bias] = problem.options.clipped;
  if (problem.op == &ops::gelu_mul) {
    problem.options.is_tanh ? add_terms(ops::gelu_tanh_terms) : add_terms(ops::gelu_erf_terms);
  } else if (problem.op == &ops::clipped_silu_mul) {
    for (const float value : {-limit, limit, -alpha, bias}) add(value);
  }
}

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
  const auto can_follow = [&](GateProblem::Tensor input) {
    return axes[0].strides[input] <= widest_step || takes_evens(problem, input);
  };
  if (!axes.empty() && axes[0].strides[GateProblem::of_out] == 1 && can_follow(GateProblem::of_a) &&
      can_follow(GateProblem::of_b)) {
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
  set_constants(tiling, problem);
  const bool a_is_half = columns > 1 && takes_evens(problem, GateProblem::of_a);
  const bool b_is_half = columns > 1 && takes_evens(problem, GateProblem::of_b);
  const bool shifts = arch.shifts_evens && problem.dtype == DType::bfloat16;
  const bool joins_rows = columns * size % block_bytes != 0 && !a_is_half && !b_is_half &&
                          arch.joins_rows(tiling, size);

  const auto lay_out = [&](const Tile& tile) {
    set_pitches(walk, tile, size, joins_rows);
    const Largest largest{walk, tile, size};
    tiling.a.buffers = tiling.b.buffers = 2;
    a_is_half ? size_evens(tiling.a, largest, shifts) : arch.size_input(tiling.a, largest);
    b_is_half ? size_evens(tiling.b, largest, shifts) : arch.size_input(tiling.b, largest);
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
  Effort effort{static_cast<double>(problem.loops.size()),
                bytes(tiling.a.strides) + bytes(tiling.b.strides), bytes(tiling.y.strides),
                arch.gate_work(tiling, formula)};
  for (const InputPlan* input : {&tiling.a, &tiling.b}) {
    if (input->evens_bytes != 0) effort.vector.repeat_cycles += 2;
  }
  if (is_erf_gelu(tiling)) effort.vector.repeat_cycles += 10;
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
