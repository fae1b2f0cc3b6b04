#include "ascend/op_host/effort.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ascend/op_host/walk.h"

namespace fusedops::ascend {

namespace {

/// A task that moves few bytes is taken for a step of decoding: repeated, with its data in L2. A
/// large one is taken to be cold, and one in between for a mix, so that no size is a cliff.
double coldness(const Effort& effort) {
  constexpr double most_warm_bytes = 4 << 20;
  constexpr double least_cold_bytes = 10 << 20;
  const double beyond = effort.bytes_read + effort.bytes_written - most_warm_bytes;
  return std::clamp(beyond / (least_cold_bytes - most_warm_bytes), 0.0, 1.0);
}

/// A core's stages, each for its whole share of a problem.
struct Stages {
  double in, compute, out;
  double copies;  ///< In and out at once.
};

/// More than the longer, as stages of nearly equal length hold one another up.
double overlapped(double a, double b) {
  const auto eighth_power = [](double x) { return x * x * x * x * (x * x * x * x); };
  return std::sqrt(std::sqrt(std::sqrt(eighth_power(a) + eighth_power(b))));
}

class Estimate {
 public:
  Estimate(const Effort& effort, const Chip& chip)
      : effort_(effort),
        speeds_(architecture_of(chip.arch).speeds),
        l2_bytes_(speeds_.l2_bytes * chip.vector_cores),
        coldness_(coldness(effort)) {}

  [[nodiscard]] bool is_warm() const { return coldness_ == 0; }

  /// Every tile costs its calls, but the first one's copy in and the last one's arithmetic and copy
  /// out overlap nothing. This is about where the two balance.
  [[nodiscard]] std::int64_t ideal_tiles(std::int64_t blocks) const {
    const Stages all = stages(1 / static_cast<double>(blocks));
    const double exposed = all.in + all.compute + all.out - std::max(all.compute, all.copies);
    return std::llround(std::sqrt(std::max(exposed / effort_.vector.tile_cycles, 1.0)) - 0.4);
  }

  [[nodiscard]] double cycles(std::int64_t blocks, const Cut& cut) const {
    // The busiest core has one of the largest tiles, and others of the mean size.
    const std::int64_t tiles = ceil_div(cut.tiles, blocks);
    return cycles(blocks, Load{static_cast<double>(cut.largest) / effort_.elements +
                                   static_cast<double>(tiles - 1) / static_cast<double>(cut.tiles),
                               tiles, 0});
  }

  [[nodiscard]] double cycles(std::int64_t blocks, const Load& load) const {
    const auto tiles = static_cast<double>(load.tiles);
    const Stages all = stages(load.share);
    const double compute = all.compute / tiles + effort_.vector.tile_cycles;
    const double step = std::max(overlapped(compute, all.copies / tiles), speeds_.tile_issue);
    const double core_start = mixed(speeds_.warm_core_start, speeds_.cold_core_start);
    return static_cast<double>(blocks) * core_start + load.setup_cycles +
           (all.in + all.out) / tiles + compute + (tiles - 1) * step;
  }

 private:
  [[nodiscard]] double mixed(double warm, double cold) const {
    return warm + coldness_ * (cold - warm);
  }

  /// For a core that has `share` of the problem.
  [[nodiscard]] Stages stages(double share) const {
    const auto copying = [&](double bytes, double all_cores_bytes) {
      return std::max(bytes * share / speeds_.core_bytes, bytes / all_cores_bytes);
    };
    const double in = copying(effort_.bytes_read, mixed(l2_bytes_, speeds_.hbm_bytes));
    return {in, effort_.elements * share / 64 * effort_.vector.repeat_cycles,
            copying(effort_.bytes_written, l2_bytes_),
            std::max(in, copying(effort_.bytes_read + effort_.bytes_written, l2_bytes_))};
  }

  const Effort& effort_;
  const Speeds& speeds_;
  double l2_bytes_;
  double coldness_;
};

}  // namespace

Shares choose_shares(const Effort& effort, std::int64_t most_tiles, const Chip& chip,
                     const std::function<Cut(Shares)>& cut) {
  // A block with less to do than either of these is all latency.
  constexpr double least_bytes = 2048;
  constexpr double least_cycles = 1024;
  const double arithmetic = effort.elements / 64 * effort.vector.repeat_cycles;
  const double worthwhile = std::max(effort.bytes_written / least_bytes, arithmetic / least_cycles);
  const std::int64_t most_blocks = std::min(
      {std::int64_t{chip.vector_cores}, most_tiles, static_cast<std::int64_t>(worthwhile)});
  const Estimate estimate(effort, chip);
  Shares best{1, 1};
  double least = std::numeric_limits<double>::infinity();
  for (std::int64_t blocks = 1; blocks <= most_blocks; ++blocks) {
    const std::int64_t ideal = estimate.ideal_tiles(blocks);
    for (const Shares shares : {Shares{blocks, ideal}, Shares{blocks, ideal + 1}}) {
      const double cycles = estimate.cycles(blocks, cut(shares));
      // A long launch gains too little from idle cores to stake it on these figures.
      if (cycles < least * (blocks == chip.vector_cores && !estimate.is_warm() ? 1.005 : 1)) {
        least = cycles;
        best = shares;
      }
    }
  }
  return best;
}

Choice choose_blocks(const Effort& effort, std::int64_t most_blocks, const Chip& chip,
                     const std::function<Load(std::int64_t)>& load) {
  const Estimate estimate(effort, chip);
  const auto with = [&](std::int64_t blocks) {
    return Choice{blocks, estimate.cycles(blocks, load(blocks))};
  };
  if (chip.shares) return with(chip.shares->blocks);
  Choice best = with(std::min<std::int64_t>(chip.vector_cores, most_blocks));
  for (std::int64_t blocks = best.blocks - 1; blocks > 0; --blocks) {
    const Choice choice = with(blocks);
    if (choice.cycles <= best.cycles) best = choice;
    if (choice.cycles > 1.5 * best.cycles) break;  // More than an uneven share can explain.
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
