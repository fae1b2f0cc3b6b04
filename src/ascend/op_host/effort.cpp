#include "ascend/op_host/effort.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ascend/op_host/walk.h"

namespace fusedops::ascend {

// Every core makes the launch longer. Every tile costs its calls, but the first tile's copy in and
// the last one's arithmetic and copy out overlap nothing, so fewer tiles are not always better.
Shares choose_shares(const Effort& effort, std::int64_t fewest_tiles, std::int64_t most_tiles,
                     const Chip& chip) {
  const Speeds& speeds = architecture_of(chip.arch).speeds;
  // A block with less to do than either of these is all latency.
  constexpr double least_bytes = 4096;
  constexpr double least_cycles = 2048;
  const double arithmetic = effort.elements / 64 * effort.vector.repeat_cycles;
  const double worthwhile = std::max(effort.bytes_written / least_bytes, arithmetic / least_cycles);
  const std::int64_t most_blocks = std::min(
      {std::int64_t{chip.vector_cores}, most_tiles, static_cast<std::int64_t>(worthwhile)});
  Shares best{1, 1};
  double least = std::numeric_limits<double>::infinity();
  for (std::int64_t blocks = 1; blocks <= most_blocks; ++blocks) {
    const auto n = static_cast<double>(blocks);
    const double compute = arithmetic / n;
    const double in = effort.bytes_read / std::min(speeds.memory_bytes, n * speeds.core_bytes);
    const double out = effort.bytes_written / (n * speeds.core_bytes);
    const double exposed = compute + in + out - std::max({compute, in, out});
    // Tiles of a few rows must have equal numbers of them.
    const double units = std::ceil(static_cast<double>(most_tiles) / n);
    const double wanted = std::max(1.0, std::round(std::sqrt(exposed / effort.vector.tile_cycles)));
    const double tiles = std::max(std::ceil(static_cast<double>(fewest_tiles) / n),
                                  std::ceil(units / std::ceil(units / wanted)));
    // More than the longest stage, as stages of nearly equal length hold one another up.
    constexpr double softness = 12;
    const double stages = std::pow(std::pow(compute + tiles * effort.vector.tile_cycles, softness) +
                                       std::pow(in, softness) + std::pow(out, softness),
                                   1 / softness);
    const double cycles = n * speeds.core_start + stages + exposed / tiles;
    // A long launch gains too little from idle cores to stake it on these figures.
    if (cycles < least * (blocks == chip.vector_cores ? 1.005 : 1)) {
      least = cycles;
      best = {blocks, static_cast<std::int64_t>(tiles)};
    }
  }
  return best;
}

double distinct_elements(const Walk& walk, const Strides& strides) {
  const auto along = [](std::int64_t extent, std::int64_t stride) {
    return stride == 0 ? 1 : static_cast<double>(extent);
  };
  double elements =
      along(walk.columns.extent, strides.column) * along(walk.rows.extent, strides.row);
  for (std::uint32_t loop = 0; loop < walk.outer_loops; ++loop) {
    elements *= along(walk.outer[loop], strides.outer[loop]);
  }
  return elements;
}

void plan_reuse(InputPlan& input, const Effort& effort, const Walk& walk,
                std::int64_t element_bytes) {
  const Strides& strides = input.strides;
  const bool is_reused = distinct_elements(walk, strides) < effort.elements;
  // A smaller problem pushes nothing of its own out of L2, and may find its inputs there.
  constexpr double smallest_l2 = 96 << 20;
  const bool is_large = effort.bytes_read + effort.bytes_written > smallest_l2;
  // Neighbouring runs share their end lines, which would be fetched twice.
  const Tile tile = largest_tile(walk);
  const std::int64_t run =
      std::int64_t{tile.columns} * (strides.row == tile.columns ? tile.rows : 1);
  const bool has_long_runs = strides.column == 1 && run * element_bytes >= 8 * line_bytes;
  input.is_reused = is_reused ? 1 : 0;
  input.skips_l2 = !is_reused && is_large && has_long_runs ? 1 : 0;
}

}  // namespace fusedops::ascend
