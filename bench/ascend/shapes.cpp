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

void print_shares(const std::string& tokens, const std::vector<Case>& cases) {
  for (const Case& c : cases) {
    const Trial trial(c);
    Cells cells{c.name, tokens};
    for (const char* chip : chips) {
      const ModelledTime time = model(trial, chip).time;
      cells.insert(cells.end(),
                   {fmt::format("{:.1f}", time.task_us),
                    fmt::format("{:.1f}%", 100 * roof_us(trial, chip) / time.task_us), time.bound});
    }
    print_row(cells);
  }
}

/// For 64 elements of 16 bits on 2201, by CANN's table. Each step of the formula is one pass.
double fewest_cycles(const core::Call& call) {
  constexpr double gated = 8;  // Widen, negate, Exp (2), add 1, Div (2), multiply.
  // Widen the other, three limits, the bias, round. The negation takes alpha with it.
  if (call.op == &ops::clipped_silu_mul) return gated + 6;
  const ops::LayerNormProblem norm = ops::fold_norm(call);
  double cycles = 1;  // Widen.
  // Square, sum, times rstd, times the weight. A bias is free, as FusedMulAdd takes one cycle.
  if (norm.normalises()) cycles += 4;
  if (!norm.options.is_rms_norm) cycles += 2;  // Sum, subtract.
  if (norm.z.data != nullptr) cycles += gated;
  if (norm.has_residual()) cycles += 4;  // Widen, add, round, widen.
  // Abs, maximum, times the factor, to half, and to int8 at twice the rate; or else round.
  return cycles + (norm.quantises() ? 4.5 : 1);
}

}  // namespace

void print_roof_shares(const std::vector<std::int64_t>& token_counts) {
  print_heading({"roof", "Against streaming the same bytes", "Modelled in bfloat16, cold"},
                {"Case", "Tokens", "910b3: us", "910b3: of the roof", "910b3: bound", "950pr: us",
                 "950pr: of the roof", "950pr: bound"});
  for (const std::int64_t tokens : token_counts) {
    print_shares(std::to_string(tokens), harness::model_cases(tokens));
  }
  print_shares("", harness::awkward_cases());
}

void print_floors(std::int64_t tokens) {
  constexpr const char* chip = "910b3";
  constexpr double cycles_per_us = 1800;
  print_heading({"floor", "What arithmetic bounds", "Modelled in bfloat16 for the 910b3, cold"},
                {"Case", "Tokens", "Time (us)", "Memory roof (us)", "Of the roof",
                 "Arithmetic floor (us)", "Above the floor", "Fewest cycles", "Our cycles"});
  for (const Case& c : harness::model_cases(tokens)) {
    if (!ops::is_norm(*c.op) && c.op != &ops::clipped_silu_mul) continue;
    const Trial trial(c);
    const double fewest = fewest_cycles(trial.call());
    const LaunchReport launch = model(trial, chip);
    const ModelledTime& time = launch.time;
    const double repeats = static_cast<double>(core::element_count(c.shape()).value_or(0)) / 64;
    const int cores = ascend::chip_of(simulated(chip)).vector_cores;
    const double floor = time.launch_us + repeats * fewest / cores / cycles_per_us;
    const double roof = roof_us(trial, chip);
    print_row({c.name, std::to_string(tokens), fmt::format("{:.1f}", time.task_us),
               fmt::format("{:.1f}", roof), fmt::format("{:.1f}%", 100 * roof / time.task_us),
               fmt::format("{:.1f}", floor),
               fmt::format("{:.1f}%", 100 * (time.task_us / floor - 1)), fmt::format("{}", fewest),
               fmt::format("{:.1f}", time.vec_us * cycles_per_us * launch.blocks / repeats)});
  }
}

void print_short_tasks() {
  print_heading({"short", "Short tasks", "Modelled in bfloat16"},
                {"Case", "Tokens", "910b3: cores", "910b3: warm us", "910b3: cold us",
                 "950pr: cores", "950pr: warm us", "950pr: cold us"});
  for (const std::int64_t tokens : {1, 32}) {
    for (const Case& c : harness::model_cases(tokens)) {
      const Trial trial(c);
      Cells cells{c.name, std::to_string(tokens)};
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
