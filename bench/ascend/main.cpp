// bench_ascend [TABLE [TOKENS...]]: the Ascend kernels on ascsim's timing model.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iomanip>
#include <stdexcept>

#include "ascend/sim/backend.h"
#include "bench/ascend/tables.h"
#include "harness/model_cases.h"
#include "harness/trial.h"

namespace fusedops::bench {
namespace {

std::optional<std::ofstream> results;
std::string_view source;

void print(const Cells& cells) {
  fmt::print("| {} |\n", fmt::join(cells, " | "));
  std::fflush(stdout);
}

void save(const Cells& cells, std::string_view last) {
  if (!results) return;
  for (const std::string& cell : cells) *results << std::quoted(cell, '"', '"') << ',';
  *results << std::quoted(last, '"', '"') << '\n' << std::flush;
}

}  // namespace

void print_row(const Cells& cells) {
  print(cells);
  save(cells, source);
}

void print_heading(const Heading& heading, const Cells& cells) {
  fmt::print("\n{}. {}.\n\n", heading.title, heading.source);
  print(cells);
  print(Cells(cells.size(), "---"));
  source = heading.source;
  if (const char* folder = std::getenv("FUSEDOPS_RESULTS"); folder != nullptr && *folder != 0) {
    std::filesystem::create_directories(folder);
    results.emplace(fmt::format("{}/ascend-{}.csv", folder, heading.name))
        .exceptions(std::ios::failbit | std::ios::badbit);
  }
  save(cells, "Source");
}

Device simulated(std::string_view chip) {
  Device device;
  harness::require(Device::parse(fmt::format("sim:{}", chip), device));
  return device;
}

LaunchReport model(const harness::Trial& trial, std::string_view chip, Start start,
                   std::optional<ascend::Shares> shares) {
  setenv("ASCSIM_START", name_of(start), /*overwrite=*/1);
  LaunchReport report;
  harness::require(
      ascend::simulate(trial.call(), {.device = simulated(chip), .report = &report}, shares));
  unsetenv("ASCSIM_START");
  return report;
}

double roof_us(const harness::Trial& trial, std::string_view chip) {
  return harness::modelled_stream_us(trial.traffic(), simulated(chip));
}

harness::Case named(std::string_view name, std::int64_t tokens) {
  const std::vector<harness::Case> cases = harness::model_cases(tokens);
  return *std::ranges::find(cases, name, &harness::Case::name);
}

}  // namespace fusedops::bench

int main(int argc, char** argv) try {
  using namespace fusedops::bench;
  const std::string wanted = argc > 1 ? argv[1] : "all";
  std::vector<std::int64_t> tokens;
  for (int i = 2; i < argc; ++i) tokens.push_back(std::max(1LL, std::stoll(argv[i])));
  const std::vector<std::int64_t> swept =
      tokens.empty() ? decltype(tokens){1, 32, 512, 2048} : tokens;
  if (tokens.empty()) tokens = {512, 2048};
  const std::vector<std::pair<std::string, std::function<void()>>> tables{
      {"roof", [&] { print_roof_shares(tokens); }},
      {"floor", [&] { print_floors(tokens.back()); }},
      {"short", print_short_tasks},
      {"state", print_sequences},
      {"prompt", print_sequence_floors},
      {"sweep", [&] { print_sweeps(swept); }},
      {"unfused", [&] { print_unfused(tokens); }},
      {"vendor", print_vendor_kernels}};
  const auto is_wanted = [&](const auto& table) {
    return wanted == "all" || wanted == table.first;
  };
  if (std::ranges::none_of(tables, is_wanted)) {
    throw std::invalid_argument(
        "expected all, roof, floor, short, state, prompt, sweep, unfused or vendor");
  }
  for (const auto& table : tables) {
    if (is_wanted(table)) table.second();
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
