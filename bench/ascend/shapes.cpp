// Our kernels at the shapes that matter.

#include <fmt/format.h>

#include <array>

#include "ascend/sim/backend.h"
#include "bench/ascend/tables.h"
#include "harness/model_cases.h"

namespace fusedops::bench {
namespace {

using harness::Case;
using harness::Trial;

constexpr std::array chips{"910b3", "950pr"};

void print_shares(const std::string& title, const std::vector<Case>& cases) {
  print_heading(title + ": modelled, cold", {"Case", "910b3 (us)", "Of the roof", "Bound",
                                             "950pr (us)", "Of the roof", "Bound"});
  for (const Case& c : cases) {
    const Trial trial(c);
    Cells cells{c.name};
    for (const char* chip : chips) {
      const ModelledTime time = model(trial, chip).time;
      cells.insert(cells.end(),
                   {fmt::format("{:.1f}", time.task_us),
                    fmt::format("{:.1f}%", 100 * roof_us(trial, chip) / time.task_us), time.bound});
    }
    print_row(cells);
  }
}

/// For 64 elements of a 16-bit norm on 2201, by CANN's table. Each step of the formula is one pass.
int fewest_cycles(const ops::LayerNormProblem& norm) {
  constexpr int scaled = 6;    // Widen, square, sum, times rstd, times the weight, round.
  constexpr int centered = 2;  // Sum, subtract.
  constexpr int gated = 8;     // Widen, negate, Exp (2), add 1, Div (2), multiply.
  // A bias is free, as FusedMulAdd takes one cycle.
  return scaled + (norm.options.is_rms_norm ? 0 : centered) + (norm.z.data != nullptr ? gated : 0);
}

}  // namespace

void print_roof_shares(const std::vector<std::int64_t>& token_counts) {
  for (const std::int64_t tokens : token_counts) {
    print_shares(fmt::format("{} tokens", tokens), harness::model_cases(tokens));
  }
  print_shares("Awkward shapes", harness::awkward_cases());
}

void print_floors(std::int64_t tokens) {
  constexpr const char* chip = "910b3";
  constexpr double cycles_per_us = 1800;
  print_heading(fmt::format("The norms on the {} at {} tokens: modelled, cold", chip, tokens),
                {"Case", "Time (us)", "Memory roof (us)", "Of the roof", "Arithmetic floor (us)",
                 "Above the floor", "Fewest cycles", "Our cycles"});
  for (const Case& c : harness::model_cases(tokens)) {
    if (c.op != &ops::layer_norm_fwd) continue;
    const Trial trial(c);
    const ops::LayerNormProblem norm = ops::fold_norm(trial.call());
    const LaunchReport launch = model(trial, chip);
    const ModelledTime& time = launch.time;
    const double repeats = static_cast<double>(norm.loops.size() * norm.width) / 64;
    const int cores = ascend::chip_of(simulated(chip)).vector_cores;
    const double floor = time.launch_us + repeats * fewest_cycles(norm) / cores / cycles_per_us;
    const double roof = roof_us(trial, chip);
    print_row({c.name, fmt::format("{:.1f}", time.task_us), fmt::format("{:.1f}", roof),
               fmt::format("{:.1f}%", 100 * roof / time.task_us), fmt::format("{:.1f}", floor),
               fmt::format("{:.1f}%", 100 * (time.task_us / floor - 1)),
               std::to_string(fewest_cycles(norm)),
               fmt::format("{:.1f}", time.vec_us * cycles_per_us * launch.blocks / repeats)});
  }
}

void print_short_tasks() {
  for (const std::int64_t tokens : {1, 32}) {
    print_heading(fmt::format("{} tokens: modelled", tokens),
                  {"Case", "910b3: cores", "Warm (us)", "Cold (us)", "950pr: cores", "Warm (us)",
                   "Cold (us)"});
    for (const Case& c : harness::model_cases(tokens)) {
      const Trial trial(c);
      Cells cells{c.name};
      for (const char* chip : chips) {
        const LaunchReport warm = model(trial, chip, Start::warm);
        cells.insert(cells.end(),
                     {std::to_string(warm.blocks), fmt::format("{:.2f}", warm.time.task_us),
                      fmt::format("{:.2f}", model(trial, chip).time.task_us)});
      }
      print_row(cells);
    }
  }
}

}  // namespace fusedops::bench
