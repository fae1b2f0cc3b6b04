#include "cli/commands.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>
#include <nlohmann/json.hpp>
#include <string>

#include "cli/measure.h"
#include "core/text.h"
#include "fusedops/version.h"
#include "harness/model_cases.h"
#include "harness/trial.h"
#include "ops/backends.h"

namespace fusedops::cli {
namespace {

void print_json(const nlohmann::ordered_json& report) {
  fmt::print("{}\n", report.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

std::string describe(const Context& context) {
  return fmt::format("{} ({}, threads: {})", context.device.name(), cpu_vector_target(),
                     cpu_threads(context));
}

}  // namespace

bool run(const harness::Case& description, const Context& context, std::uint64_t seed, bool json) {
  const Measurement m = measure(description, context, seed);
  const Dims& shape = description.a.shape;
  if (json) {
    print_json({{"ok", m.verdict.ok()},
                {"op", to_text(description.op)},
                {"shape", std::vector(shape.begin(), shape.end())},
                {"dtype", core::to_text(description.dtype)},
                {"device", context.device.name()},
                {"error_share", m.verdict.error_share},
                {"time_us", m.time_us},
                {"time_kind", "measured"},
                {"bytes", m.bytes},
                {"gb_per_s", m.gigabytes_per_second()},
                {"roof_share", m.roof_share}});
  } else {
    fmt::print("{} {} {} on {}\n", to_text(description.op), core::to_text(shape),
               core::to_text(description.dtype), describe(context));
    fmt::print("  result  {}: the worst error is {:.2f} of what the contract allows\n",
               m.verdict.ok() ? "right" : "WRONG", m.verdict.error_share);
    fmt::print("  time    {:.1f} us, measured\n", m.time_us);
    fmt::print("  speed   {:.1f} GB/s, {:.0f}% of the roof\n", m.gigabytes_per_second(),
               100 * m.roof_share);
  }
  if (!m.verdict.ok()) print_error(m.verdict.failure, false);
  return m.verdict.ok();
}

bool demo(const std::vector<std::int64_t>& token_counts, const Context& context) {
  const core::Backend* backend = nullptr;
  harness::require(ops::find_backend("demo", context, backend));
  fmt::print("Qwen3.5-27B shapes in bfloat16, measured on {}\n", describe(context));
  bool all_right = true;
  for (const std::int64_t tokens : token_counts) {
    fmt::print("\n{:<22}{:<16}{:<16}{:>6}{:>11}{:>8}{:>6}\n", fmt::format("tokens: {}", tokens),
               "operator", "shape", "error", "time (us)", "GB/s", "roof");
    for (const harness::Case& c : harness::model_cases(tokens)) {
      const Measurement m = measure(c, context, 0);
      fmt::print("{:<22}{:<16}{:<16}{:>6.2f}{:>11.1f}{:>8.1f}{:>5.0f}%{}\n", c.name, to_text(c.op),
                 core::to_text(c.a.shape), m.verdict.error_share, m.time_us,
                 m.gigabytes_per_second(), 100 * m.roof_share,
                 m.verdict.ok() ? "" : "  WRONG: " + m.verdict.failure);
      std::fflush(stdout);
      all_right = all_right && m.verdict.ok();
    }
  }
  fmt::print(
      "\nerror: the worst error against float64, as a share of what the contract allows.\n"
      "roof: the time of the fastest loop that only streams the same bytes, over ours. Tensors\n"
      "that fit the cache are bound by arithmetic, not by memory, so their share is low.\n");
  return all_right;
}

void info(bool json) {
  std::vector<std::string> devices;
  for (const Device& device : available_devices()) devices.push_back(device.name());
  if (json) {
    print_json({{"version", version()},
                {"devices", devices},
                {"vector_target", cpu_vector_target()},
                {"threads", cpu_threads()}});
  } else {
    fmt::print("fusedops {}\ndevices: {}\nvector target: {}\nthreads: {}\n", version(),
               fmt::join(devices, ", "), cpu_vector_target(), cpu_threads());
  }
}

void print_error(std::string_view message, bool json) {
  if (json) print_json({{"ok", false}, {"error", message}});
  fmt::print(stderr, "fusedops: {}\n", message);
}

}  // namespace fusedops::cli
