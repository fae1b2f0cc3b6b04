#include "ascend/op_host/walk.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>

namespace fusedops::ascend {
namespace {

/// A copy's bursts may not overlap, and the gap between them has 32 bits.
bool can_be_rows(const Axis& axis, const Axis& columns, const std::vector<Slot>& tensors) {
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const std::int64_t burst =
        tensors[i].has_columns && columns.strides[i] == 1 ? columns.extent : 1;
    const std::int64_t stride = axis.strides[i];
    if (stride > UINT32_MAX / tensors[i].element_bytes || (stride != 0 && stride < burst)) {
      return false;
    }
  }
  return true;
}

/// Planes, rows and columns. Only the first `cuttable` make tiles.
using Axes = std::array<Split, 3>;

std::int64_t tiles_of(const Axes& axes, std::size_t cuttable) {
  return axes[0].parts * axes[1].parts * (cuttable == 3 ? axes[2].parts : 1);
}

Axes cut_further(Axes axes, std::size_t cuttable, Shares shares) {
  const std::int64_t fewest = ceil_div(tiles_of(axes, cuttable), shares.blocks);
  const std::int64_t wanted = shares.blocks * std::max(shares.tiles, fewest);
  for (std::size_t i = 0; i < cuttable; ++i) {
    Split& axis = axes[i];
    const std::int64_t others = tiles_of(axes, cuttable) / axis.parts;
    axis = split(axis.extent, axis.unit, std::max(axis.parts, wanted / others));
    // An inner axis can be cut only where a tile has one step of this one.
    if (axis.length(0) > 1) break;
  }
  return axes;
}

}  // namespace

void assign_axes(Walk& walk, const Axis& columns, std::vector<Axis> others,
                 const std::vector<Slot>& tensors, std::int64_t enough_bytes) {
  const std::int64_t enough_rows =
      ceil_div(enough_bytes / tensors[0].element_bytes, columns.extent);
  auto best = others.end();
  for (auto axis = others.begin(); axis != others.end(); ++axis) {
    if (!can_be_rows(*axis, columns, tensors)) continue;
    if (best == others.end() || axis->extent > best->extent) best = axis;
    if (best->extent >= enough_rows) break;
  }
  Axis rows{1, std::vector<std::int64_t>(tensors.size())};
  if (best != others.end()) {
    rows = *best;
    others.erase(best);
  }

  walk.columns.extent = columns.extent;
  walk.rows.extent = rows.extent;
  walk.planes.extent = 1;
  walk.outer_loops = static_cast<std::uint32_t>(others.size());
  for (std::size_t loop = 0; loop < others.size(); ++loop) {
    walk.outer[loop] = others[loop].extent;
    walk.planes.extent *= others[loop].extent;
  }
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    Strides& strides = *tensors[i].strides;
    strides.column = columns.strides[i];
    strides.row = rows.strides[i];
    for (std::size_t loop = 0; loop < others.size(); ++loop) {
      strides.outer[loop] = others[loop].strides[i];
    }
  }
}

Split split(std::int64_t extent, std::int64_t unit, std::int64_t parts) {
  const std::int64_t units = ceil_div(extent, unit);
  parts = std::min(parts, units);
  const std::int64_t longer = units % parts;
  const int shift = std::clamp(__builtin_clzll(parts) - 2, 0, 30);  // So that no product overflows.
  const auto share = static_cast<std::int32_t>(((longer << shift) + parts - 1) / parts);
  return {extent, parts, units / parts * unit, longer, unit, share, shift};
}

std::int64_t largest_that(std::int64_t most, const std::function<bool(std::int64_t)>& fits) {
  std::int64_t least = 1;
  while (least < most) {
    const std::int64_t middle = most - (most - least) / 2;
    if (fits(middle)) {
      least = middle;
    } else {
      most = middle - 1;
    }
  }
  return least;
}

void split_rows(Walk& walk, std::int64_t element_bytes, std::int64_t most,
                const std::function<bool(std::int64_t)>& fits) {
  const std::int64_t rows = walk.rows.extent;
  const std::int64_t row_bytes = walk.columns.extent * element_bytes;
  const std::int64_t aligned = block_bytes / std::gcd(block_bytes, row_bytes);
  const std::int64_t run = row_bytes < line_bytes && fits(std::min(aligned, rows)) ? aligned : 1;
  const std::int64_t runs =
      largest_that(walk.columns.parts > 1 ? 1 : std::min(ceil_div(rows, run), most / run),
                   [&](std::int64_t n) { return fits(std::min(n * run, rows)); });
  walk.rows = split(rows, run, ceil_div(ceil_div(rows, run), runs));
}

void share_out(Walk& walk, const Effort& effort, const Chip& chip, bool splits_columns) {
  const Axes coarsest{walk.planes, walk.rows, walk.columns};
  const std::size_t cuttable = splits_columns ? 3 : 2;
  std::int64_t most = 1;
  // A last unit that is almost empty is not worth a tile.
  for (std::size_t i = 0; i < cuttable; ++i) {
    most *= std::max<std::int64_t>(1, coarsest[i].extent / coarsest[i].unit);
  }

  const auto cut_for = [&](Shares shares) {
    const Axes axes = cut_further(coarsest, cuttable, shares);
    const std::int64_t columns = splits_columns ? axes[2].length(0) : axes[2].extent;
    return Cut{tiles_of(axes, cuttable), axes[0].length(0) * axes[1].length(0) * columns};
  };
  const Shares shares = chip.shares ? *chip.shares : choose_shares(effort, most, chip, cut_for);
  const Axes axes = cut_further(coarsest, cuttable, shares);
  std::tie(walk.planes, walk.rows, walk.columns) = std::tuple_cat(axes);
  walk.tiles = split(tiles_of(axes, cuttable), 1, shares.blocks);
}

void set_pitches(Walk& walk, const Tile& largest, std::int64_t element_bytes, bool joins_rows) {
  const std::int64_t per_block = block_bytes / element_bytes;
  walk.pitch =
      joins_rows && largest.rows > 1 ? largest.columns : round_up(largest.columns, per_block);
  walk.plane_pitch = round_up(std::int64_t{largest.rows} * walk.pitch, per_block);
}

Tile tile_of(std::int64_t columns, std::int64_t rows, std::int64_t planes) {
  return {0,
          0,
          0,
          static_cast<std::uint32_t>(columns),
          static_cast<std::uint32_t>(rows),
          static_cast<std::uint32_t>(planes)};
}

Tile largest_tile(const Walk& walk) {
  return tile_of(walk.columns.length(0), walk.rows.length(0), walk.planes.length(0));
}

std::uint64_t key_of(DType dtype) {
  switch (dtype) {
    case DType::float32: return 0;
    case DType::float16: return 1;
    case DType::bfloat16: return 2;
    default: core::no_code_for(dtype);
  }
}

std::int64_t ub_bytes(const InputPlan& plan) {
  return std::int64_t{plan.buffers} * plan.buffer_bytes + plan.spread_bytes + plan.index_bytes +
         plan.evens_bytes;
}

std::int64_t ub_bytes(const OutputPlan& plan) {
  return std::int64_t{plan.buffers} * plan.buffer_bytes;
}

}  // namespace fusedops::ascend
