// Our kernels at the shapes that matter.

#include <fmt/format.h>

#include <array>
#include <cstdlib>

#include "ascend/op_host/walk.h"
#include "ascend/sim/backend.h"
#include "bench/ascend/tables.h"
#include "harness/model_cases.h"
#include "harness/trial.h"

namespace fusedops::bench {
namespace {

using harness::Case;

constexpr std::array chips{"910b3", "910b2", "950pr"};

void print_shares(const std::string& title, const std::vector<Case>& cases) {
  print_heading(title + ": modelled time in us, share of the roof, and bound",
                {"Case", chips[0], chips[1], chips[2]});
  for (const Case& c : cases) {
    const harness::Trial trial(c);
    Cells cells{c.name};
    for (const char* chip : chips) {
      const ModelledTime time = model(c, chip).time;
      const double roof_us = harness::modelled_stream_us(trial.traffic(), simulated(chip));
      cells.push_back(fmt::format("{:.1f}, {:.1f}%, {}", time.task_us, 100 * roof_us / time.task_us,
                                  time.bound));
    }
    print_row(cells);
  }
}

}  // namespace

void print_roof_shares(const std::vector<std::int64_t>& token_counts) {
  for (const std::int64_t tokens : token_counts) {
    print_shares(fmt::format("{} tokens", tokens), harness::model_cases(tokens));
  }
  print_shares("Awkward shapes", harness::awkward_cases());
}

void print_one_token() {
  print_heading(
      "1 token: modelled time in us, and how far that is above an empty kernel on as many cores",
      {"Case", chips[0], chips[1], chips[2]});
  for (const Case& c : harness::model_cases(1)) {
    Cells cells{c.name};
    for (const char* chip : chips) {
      const LaunchReport launch = model(c, chip);
      cells.push_back(fmt::format("{:.2f}, +{:.2f} on {}", launch.time.task_us,
                                  launch.time.task_us - launch.time.launch_us, launch.blocks));
    }
    print_row(cells);
  }
}

/// Tiles are limited through the UB that tiling is told of.
void print_tile_sweep(std::int64_t tokens) {
  print_heading(
      fmt::format("SiluMul at {} tokens: modelled time in us, by the elements of a tile", tokens),
      {"Chip", "512", "1024", "2048", "4096", "As chosen"});
  const Case c = named("SiluMul", tokens);
  const harness::Trial trial(c);
  const ops::GateProblem problem = ops::fold_gate(trial.call());
  for (const char* name : chips) {
    const ascsim::Chip& chip = ascend::chip_of(simulated(name));
    Cells cells{name};
    for (const std::int64_t elements : {512, 1024, 2048, 4096}) {
      const std::int64_t bytes = ascend::largest_that(chip.ub_bytes, [&](std::int64_t ub) {
        const auto tiling =
            ascend::tile_gate(problem, {chip.arch, chip.vector_cores, static_cast<int>(ub)});
        return tiling.data.walk.columns.length(0) <= elements;
      });
      setenv("ASCSIM_UB_BYTES", std::to_string(bytes).c_str(), /*overwrite=*/1);
      cells.push_back(fmt::format("{:.1f}", model(c, name).time.task_us));
      unsetenv("ASCSIM_UB_BYTES");
    }
    const LaunchReport chosen = model(c, name);
    cells.push_back(fmt::format("{:.1f} at {}", chosen.time.task_us, chosen.tile_columns));
    print_row(cells);
  }
}

}  // namespace fusedops::bench
