// bench_ascend [TABLE [TOKENS...]]: the Ascend kernels on ascsim's timing model.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <functional>
#include <stdexcept>

#include "bench/ascend/tables.h"
#include "harness/model_cases.h"
#include "harness/trial.h"

namespace fusedops::bench {

void print_row(const Cells& cells) {
  fmt::print("| {} |\n", fmt::join(cells, " | "));
  std::fflush(stdout);
}

void print_heading(std::string_view title, const Cells& cells) {
  fmt::print("\n{}\n\n", title);
  print_row(cells);
  print_row(Cells(cells.size(), "---"));
}

Device simulated(std::string_view chip) {
  Device device;
  harness::require(Device::parse(fmt::format("sim:{}", chip), device));
  return device;
}

LaunchReport model(const harness::Case& c, std::string_view chip) {
  LaunchReport report;
  harness::require(harness::Trial(c).run({.device = simulated(chip), .report = &report}));
  return report;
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
  if (tokens.empty()) tokens = {512, 2048};
  const std::vector<std::pair<std::string, std::function<void()>>> tables{
      {"roof", [&] { print_roof_shares(tokens); }},
      {"token", print_one_token},
      {"tiles", [&] { print_tile_sweep(tokens.front()); }},
      {"unfused", [&] { print_unfused(tokens); }},
      {"vendor", print_vendor_kernels}};
  const auto is_wanted = [&](const auto& table) {
    return wanted == "all" || wanted == table.first;
  };
  if (std::ranges::none_of(tables, is_wanted)) {
    throw std::invalid_argument("expected all, roof, token, tiles, unfused or vendor");
  }
  for (const auto& table : tables) {
    if (is_wanted(table)) table.second();
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
