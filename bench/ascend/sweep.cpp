// Tiling's choice of cores and tiles, against the best of a sweep.

#include <fmt/format.h>

#include <algorithm>

#include "ascend/sim/backend.h"
#include "bench/ascend/tables.h"
#include "harness/model_cases.h"

namespace fusedops::bench {
namespace {

constexpr std::int64_t most_decoded_tokens = 64;

std::int64_t tile_of(const LaunchReport& launch) { return launch.tile_rows * launch.tile_columns; }

/// A small task tries every pair of a core count and a tile count. A large one, which takes seconds
/// to simulate, goes from the chosen launch in each direction for as long as that gains.
LaunchReport best_launch(const harness::Trial& trial, const char* chip, Start start,
                         const LaunchReport& chosen, std::int64_t elements) {
  const std::int64_t cores = ascend::chip_of(simulated(chip)).vector_cores;
  LaunchReport best = chosen;
  const auto gains = [&](std::int64_t blocks, std::int64_t tiles) {
    const LaunchReport launch = model(trial, chip, start, ascend::Shares{blocks, tiles});
    if (launch.time.task_us >= best.time.task_us) return false;
    best = launch;
    return true;
  };
  if (elements < 1 << 20) {
    for (std::int64_t blocks = cores; blocks > elements >> 16; blocks -= 1 + blocks / 8) {
      for (const std::int64_t tiles : {1, 2, 3, 4}) gains(blocks, tiles);
    }
    return best;
  }
  const auto tiles = [&] { return (elements - 1) / (best.blocks * tile_of(best)) + 1; };
  const std::int64_t step = cores / 8;
  while (best.blocks < cores && gains(std::min(best.blocks + step, cores), tiles())) continue;
  while (best.blocks > step && gains(best.blocks - step, tiles())) continue;
  while (gains(best.blocks, tiles() * 3 / 2 + 1)) continue;
  while (tiles() > 1 && gains(best.blocks, tiles() * 2 / 3)) continue;
  return best;
}

}  // namespace

/// Tiling aims at a warm launch for the tasks of decoding, and at a cold one for others.
void print_sweeps(const std::vector<std::int64_t>& token_counts) {
  print_heading({"sweep", "Tiling against a sweep", "Modelled in bfloat16"},
                {"Tokens", "Case", "Chip", "Launch", "Cores", "Tile", "Time (us)", "Best: cores",
                 "Best: tile", "Best: time (us)", "Behind by"});
  for (const std::int64_t tokens : token_counts) {
    for (const harness::Case& c : harness::model_cases(tokens)) {
      const harness::Trial trial(c);
      const std::int64_t elements = core::element_count(c.shape()).value_or(0);
      for (const char* chip : {"910b3", "950pr"}) {
        const Start start = tokens > most_decoded_tokens ? Start::cold : Start::warm;
        const LaunchReport chosen = model(trial, chip, start);
        const LaunchReport best = best_launch(trial, chip, start, chosen, elements);
        Cells cells{std::to_string(tokens), c.name, chip, name_of(start)};
        for (const LaunchReport& launch : {chosen, best}) {
          cells.insert(cells.end(), {std::to_string(launch.blocks), std::to_string(tile_of(launch)),
                                     fmt::format("{:.2f}", launch.time.task_us)});
        }
        cells.push_back(
            fmt::format("{:.1f}%", 100 * (chosen.time.task_us / best.time.task_us - 1)));
        print_row(cells);
      }
    }
  }
}

}  // namespace fusedops::bench
