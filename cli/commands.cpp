#include "cli/commands.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <system_error>

#include "api/dispatch.h"
#include "cli/measure.h"
#include "cli/resources.h"
#include "core/text.h"
#include "fusedops/version.h"
#include "harness/device/gpu.h"
#include "harness/model_cases.h"
#include "harness/trial.h"
#include "ops/operators.h"

namespace fusedops::cli {
namespace {

void print_json(const nlohmann::ordered_json& report) {
  fmt::print("{}\n", report.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

void require_device(const core::Operator& op, const Context& context) {
  core::Runner runner = nullptr;
#ifdef FUSEDOPS_CUDA
  if (const std::optional<int> index = context.device.index()) {
    harness::require(api::find_runner(op, {.device = Device::cuda()}, runner));
    harness::Gpu::make_current(*index);
  }
#endif
  harness::require(api::find_runner(op, context, runner));
  require_threads(context);
}

bool is_simulated(const Context& context) { return context.device.kind() == DeviceKind::sim; }

const char* time_kind(const Context& context) {
  return is_simulated(context) ? "modelled" : "measured";
}

std::string describe(const Context& context) {
  if (is_simulated(context)) return context.device.name() + " (simulated)";
  if (context.device.kind() == DeviceKind::cuda) return context.device.name();
  return fmt::format("{} ({}, threads: {})", context.device.name(), cpu_vector_target(),
                     cpu_threads(context));
}

nlohmann::ordered_json to_json(const harness::Case& description, const Context& context,
                               const Measurement& m) {
  const Dims shape = description.shape();
  nlohmann::ordered_json report{{"ok", m.verdict.ok()},
                                {"op", description.op->name},
                                {"shape", std::vector(shape.begin(), shape.end())},
                                {"dtype", core::to_text(description.dtype)},
                                {"device", context.device.name()},
                                {"error_share", m.verdict.error_share},
                                {"time_us", m.speed.time_us},
                                {"time_kind", time_kind(context)},
                                {"bytes", m.bytes},
                                {"gb_per_s", m.speed.gigabytes_per_second},
                                {"roof_share", m.speed.roof_share}};
  if (is_simulated(context)) {
    const ModelledTime& t = m.launch.time;
    report.update({{"blocks", m.launch.blocks},
                   {"tile", {m.launch.tile_rows, m.launch.tile_columns}},
                   {"ub_bytes", m.launch.ub_bytes},
                   {"packed", m.launch.packed},
                   {"bound", t.bound},
                   {"launch_us", t.launch_us},
                   {"vec_us", t.vec_us},
                   {"scalar_us", t.scalar_us},
                   {"mte2_us", t.mte2_us},
                   {"mte3_us", t.mte3_us},
                   {"hbm_us", t.hbm_us},
                   {"bank_conflict_us", t.bank_conflict_us},
                   {"start", t.start},
                   {"median_error", t.median_error},
                   {"worst_error", t.worst_error},
                   {"error_basis", t.error_basis}});
  }
  return report;
}

std::vector<harness::Case> demo_cases(std::int64_t tokens) {
  std::vector<harness::Case> cases = harness::model_cases(tokens);
  std::ranges::move(harness::sequence_cases(tokens), std::back_inserter(cases));
  return cases;
}

// Empty if the demo runs the case.
std::string_view reason_to_skip(const harness::Case& c, std::int64_t tokens,
                                const Context& context) {
  if (api::runner_for(*c.op, context.device.kind()) == nullptr) return "no kernel";
  // Each token takes the simulator a tenth of a second.
  const bool is_slow = is_simulated(context) && c.op == &ops::gated_delta_rule && tokens > 64;
  return is_slow ? "too slow to simulate" : "";
}

// A device's columns in the demo's table.
std::string demo_heading() { return fmt::format("{:>8}{:>11}{:>6}", "error", "time (us)", "roof"); }

std::string demo_cells(const Measurement& m) {
  return fmt::format("{:>8.2f}{:>11.1f}{:>5.0f}%", m.verdict.error_share, m.speed.time_us,
                     100 * m.speed.roof_share);
}

void print_launch(const LaunchReport& launch) {
  const ModelledTime& t = launch.time;
  if (launch.blocks == 0) return fmt::print("  launch  none\n");
  const auto share = [&](double us) { return 100 * us / t.task_us; };
  fmt::print(
      "  busy    vector {:.0f}% ({:.0f}% in bank conflicts), scalar {:.0f}%, MTE2 {:.0f}%, MTE3 "
      "{:.0f}%, HBM {:.0f}%\n",
      share(t.vec_us), share(t.bank_conflict_us), share(t.scalar_us), share(t.mte2_us),
      share(t.mte3_us), share(t.hbm_us));
  fmt::print("  bound   {}\n", t.bound);
  fmt::print("  start   {}\n", t.start);
  fmt::print("  model   it errs by {:.0f}% in the median and {:.0f}% at worst, on {}\n",
             100 * t.median_error, 100 * t.worst_error, t.error_basis);
  fmt::print(
      "  launch  cores: {}, tiles of {} x {}, {} bytes of UB; an empty kernel takes {:.1f} us\n",
      launch.blocks, launch.tile_rows, launch.tile_columns, launch.ub_bytes, t.launch_us);
  if (launch.packed) {
    fmt::print("          a strided tensor went through a dense copy, which is not timed\n");
  }
}

}  // namespace

bool run(const harness::Case& description, const Context& context, const RunOptions& options) {
  require_device(*description.op, context);
  if ((!options.start.empty() || options.warm_l2) && !is_simulated(context)) {
    throw std::invalid_argument("--start and --warm-l2 are for a simulated chip");
  }
  if (!options.start.empty()) setenv("ASCSIM_START", options.start.c_str(), /*overwrite=*/1);
  require_memory(description);
  const harness::Trial trial(description, options.seed);
  if (options.warm_l2) {
    setenv("ASCSIM_KEEP_L2", "on", /*overwrite=*/1);
    LaunchReport first;
    harness::require(
        trial.run({.device = context.device, .threads = context.threads, .report = &first}));
  }
  const Measurement m = measure(trial, context);
  if (options.json) {
    print_json(to_json(description, context, m));
  } else {
    fmt::print("{} {} {} on {}\n", description.op->name, core::to_text(description.shape()),
               core::to_text(description.dtype), describe(context));
    fmt::print("  result  {}: the worst error is {:.2f} of what the contract allows\n",
               m.verdict.ok() ? "right" : "WRONG", m.verdict.error_share);
    fmt::print("  time    {:.1f} us, {}\n", m.speed.time_us, time_kind(context));
    fmt::print("  speed   {:.1f} GB/s, {:.0f}% of the roof\n", m.speed.gigabytes_per_second,
               100 * m.speed.roof_share);
    if (is_simulated(context)) print_launch(m.launch);
  }
  if (!m.verdict.ok()) print_error(m.verdict.failure, false);
  return m.verdict.ok();
}

bool demo(const std::vector<std::int64_t>& token_counts, const std::vector<Context>& devices) {
  std::vector<std::string> descriptions;
  std::string names;
  std::string headings;
  for (const Context& context : devices) {
    require_device(*ops::all.front(), context);
    descriptions.push_back(describe(context));
    names += fmt::format("{:>{}}", fmt::format("{}, {}", context.device.name(), time_kind(context)),
                         demo_heading().size());
    headings += demo_heading();
  }
  for (const harness::Case& c : demo_cases(std::ranges::max(token_counts))) {
    require_memory(c);
  }
  fmt::print("Qwen3.5-27B shapes in bfloat16 on {}\n", fmt::join(descriptions, ", "));
  bool all_right = true;
  for (const std::int64_t tokens : token_counts) {
    fmt::print("\n{:<60}{}\n{:<22}{:<18}{:<20}{}\n", "", names, fmt::format("tokens: {}", tokens),
               "operator", "shape", headings);
    for (const harness::Case& c : demo_cases(tokens)) {
      std::string line =
          fmt::format("{:<22}{:<18}{:<20}", c.name, c.op->name, core::to_text(c.shape()));
      std::string failures;
      for (const Context& context : devices) {
        if (const std::string_view reason = reason_to_skip(c, tokens, context); !reason.empty()) {
          line += fmt::format("{:>{}}", reason, demo_heading().size());
          continue;
        }
        const Measurement m = measure(harness::Trial(c), context);
        line += demo_cells(m);
        if (m.verdict.ok()) continue;
        failures += fmt::format("  WRONG on {}: {}", context.device.name(), m.verdict.failure);
      }
      fmt::print("{}{}\n", line, failures);
      flush_output();
      all_right = all_right && failures.empty();
    }
  }
  fmt::print(
      "\nerror: the worst error against float64, as a share of what the contract allows.\n"
      "time: a simulated chip runs the Ascend kernels under its checks, and models their time.\n"
      "roof: the time of the fastest loop that only streams the same bytes, over ours. Tensors\n"
      "that fit the cache are bound by arithmetic or by the launch, so their share is low.\n");
  return all_right;
}

void info(bool json) {
  std::vector<std::string> devices;
  for (const Device& device : available_devices()) devices.push_back(device.name());
  constexpr std::array<std::pair<DeviceKind, std::string_view>, 4> kinds{
      {{DeviceKind::cpu, "cpu"},
       {DeviceKind::cuda, "cuda"},
       {DeviceKind::npu, "npu"},
       {DeviceKind::sim, "sim"}}};
  nlohmann::ordered_json operators;
  std::string table = fmt::format("{:<20}", "operator");
  for (const auto& [kind, name] : kinds) table += fmt::format("{:>6}", name);
  for (const core::Operator* op : ops::all) {
    table += fmt::format("\n{:<20}", op->name);
    for (const auto& [kind, name] : kinds) {
      const bool is_built = api::runner_for(*op, kind) != nullptr;
      table += fmt::format("{:>6}", is_built ? "yes" : "no");
      if (is_built) operators[std::string(op->name)].push_back(name);
    }
  }
  if (json) {
    print_json({{"version", version()},
                {"devices", devices},
                {"vector_target", cpu_vector_target()},
                {"threads", cpu_threads()},
                {"operators", operators}});
  } else {
    fmt::print("fusedops {}\ndevices: {}\nvector target: {}\nthreads: {}\n\n{}\n", version(),
               fmt::join(devices, ", "), cpu_vector_target(), cpu_threads(), table);
  }
}

void flush_output() {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return;
  throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
}

void print_error(std::string_view message, bool json) noexcept {
  std::fprintf(stderr, "fusedops: %.*s\n", static_cast<int>(message.size()), message.data());
  try {
    if (json) print_json({{"ok", false}, {"error", message}});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "fusedops: %s\n", error.what());
  }
}

}  // namespace fusedops::cli
