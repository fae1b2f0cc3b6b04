// The two operators with a state, at the model's shapes.

#include <fmt/format.h>

#include <array>

#include "ascend/sim/backend.h"
#include "bench/ascend/tables.h"
#include "harness/model_cases.h"

namespace fusedops::bench {
namespace {

using harness::Case;
using harness::Trial;
using Lengths = std::vector<std::int64_t>;

constexpr std::array chips{"910b3", "950pr"};

Case convolution(const Lengths& lengths) {
  return harness::as_packed(harness::sequence_cases(1).front(), lengths);
}

Case delta_rule(const Lengths& lengths, bool is_transposed = false, std::int64_t heads = 48) {
  Case c = harness::as_packed(harness::sequence_cases(1).back(), lengths);
  for (const char* name : {"v", "g", "beta", "A_log", "dt_bias", "state"}) {
    Dims& shape = c.tensors[c.op->slot_of(name)].value().shape;  // NOLINT(*-optional-access)
    shape[shape.rank() == 1 ? 0 : 1] = heads;
  }
  if (is_transposed) harness::transpose(c, "state");
  return c;
}

void print_against_roof(const std::string& name, const Case& c) {
  const Trial trial(c);
  Cells cells{name};
  for (const char* chip : chips) {
    const double cold_us = model(trial, chip).time.task_us;
    cells.insert(cells.end(),
                 {fmt::format("{:.1f}", cold_us),
                  fmt::format("{:.1f}%", 100 * roof_us(trial, chip) / cold_us),
                  fmt::format("{:.1f}", model(trial, chip, Start::warm).time.task_us)});
  }
  print_row(cells);
}

struct Floor {
  const char* chip;
  double cycles_per_us;
  double cycles;  ///< For 64 elements, by CANN's table.
};

void print_against_floor(const std::string& name, const Floor& floor, double task_us,
                         double launch_us, double elements) {
  const double cores = ascend::chip_of(simulated(floor.chip)).vector_cores;
  const double us_per_cycle = elements / 64 / cores / floor.cycles_per_us;
  const double floor_us = launch_us + floor.cycles * us_per_cycle;
  print_row({name, floor.chip, fmt::format("{:.1f}", task_us), fmt::format("{:.1f}", floor_us),
             fmt::format("{:.1f}%", 100 * (task_us / floor_us - 1)),
             fmt::format("{}", floor.cycles),
             fmt::format("{:.1f}", (task_us - launch_us) / us_per_cycle)});
}

/// A token's time is the difference between one batch of tokens in UB and two.
void print_long_prompts(const Floor& floor) {
  constexpr std::int64_t sequences = 16;
  constexpr std::int64_t heads = 32;
  constexpr std::int64_t tokens = 4096;
  const auto run = [&](std::int64_t length) {
    return model(Trial(delta_rule(Lengths(sequences, length), false, heads)), floor.chip);
  };
  constexpr std::int64_t first = 32;
  const LaunchReport shorter = run(first);
  const double more_us = run(first + shorter.tile_rows).time.task_us - shorter.time.task_us;
  const double task_us =
      shorter.time.task_us + more_us * (tokens - first) / static_cast<double>(shorter.tile_rows);
  print_against_floor("Delta rule, 16 x 4096 tokens, 32 heads", floor, task_us,
                      shorter.time.launch_us, sequences * tokens * heads * 128.0 * 128);
}

}  // namespace

void print_sequences() {
  print_heading({"state", "With a state", "Modelled in bfloat16"},
                {"Case", "910b3: cold us", "910b3: of the roof", "910b3: warm us", "950pr: cold us",
                 "950pr: of the roof", "950pr: warm us"});
  Lengths mixed(63, 1);
  mixed.push_back(512);
  for (const std::int64_t tokens : {32, 512, 2048}) {
    print_against_roof(fmt::format("Convolution, {} tokens", tokens), convolution({tokens}));
  }
  for (const std::int64_t count : {1, 8, 64}) {
    print_against_roof(fmt::format("Convolution, decoding {}", count),
                       convolution(Lengths(count, 1)));
  }
  print_against_roof("Convolution, decoding 63 with 512 tokens", convolution(mixed));
  for (const std::int64_t count : {1, 8, 64}) {
    for (const bool is_transposed : {true, false}) {
      print_against_roof(
          fmt::format("Delta rule, decoding {}, {}", count, is_transposed ? "[V, K]" : "[K, V]"),
          delta_rule(Lengths(count, 1), is_transposed));
    }
  }
  print_against_roof("Delta rule, 512 tokens", delta_rule({512}));
  print_against_roof("Delta rule, decoding 63 with 512 tokens", delta_rule(mixed));
}

void print_sequence_floors() {
  print_heading({"prompt", "Prompts against the arithmetic floor", "Modelled in bfloat16, cold"},
                {"Case", "Chip", "Time (us)", "Arithmetic floor (us)", "Above the floor",
                 "Fewest cycles", "Our cycles"});
  // Widen, Mul, three of MulAddDst (2), negate, Exp (2), add 1, Div (2), round.
  const ModelledTime time = model(Trial(convolution({2048})), "910b3").time;
  print_against_floor("Convolution, 2048 tokens", {"910b3", 1800, 15}, time.task_us, time.launch_us,
                      2048.0 * 10240);
  // On 2201 a decay, and three of MulAddDst (2). On 3510 each of those four takes a cycle.
  for (const Floor& floor : {Floor{"910b2", 1800, 7}, {"910b3", 1800, 7}, {"950pr", 1650, 4}}) {
    print_long_prompts(floor);
  }
}

}  // namespace fusedops::bench
