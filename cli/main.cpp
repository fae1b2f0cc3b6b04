// The fusedops command: turns arguments into a case and a context.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <climits>
#include <csignal>
#include <cstdint>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "cli/case_arguments.h"
#include "cli/commands.h"
#include "cli/spelling.h"
#include "fusedops/version.h"
#include "harness/trial.h"

namespace fusedops::cli {
namespace {

/// Spells a subcommand as it is registered. Of a wrong one, CLI11 would only say that one is
/// needed.
CLI::App& find_subcommand(CLI::App& app, std::string& word) {
  std::vector<std::string> names;
  for (CLI::App* command : app.get_subcommands({})) {
    if (plain_name(names.emplace_back(command->get_name())) != plain_name(word)) continue;
    word = names.back();
    return *command;
  }
  throw CLI::ValidationError("subcommand",
                             fmt::format("got '{}'; expected {}", word, fmt::join(names, ", ")));
}

struct DeviceArguments {
  void add_to(CLI::App& app, const std::string& otherwise) {
    app.add_option("--device", device,
                   "cpu, cuda, cuda:N or sim:CHIP (default: " + otherwise + ")");
    app.add_option("--threads", threads, "Host threads (default: OpenMP's count)")
        ->check(CLI::Range(std::int64_t{1}, INT64_MAX, "POSITIVE"));
  }

  /// The device that was asked for, or else these.
  [[nodiscard]] std::vector<Context> contexts(const std::vector<std::string>& otherwise) const {
    std::vector<Context> contexts;
    const auto count = static_cast<int>(std::min<std::int64_t>(threads, INT_MAX));
    for (const std::string& name : device ? std::vector{*device} : otherwise) {
      harness::require(
          Device::parse(name, contexts.emplace_back(Context{.threads = count}).device));
      if (contexts.back().device.kind() == DeviceKind::npu) {
        throw std::invalid_argument(
            "device is npu, but this command's tensors are in host memory; `make npu-check` runs "
            "on an NPU");
      }
    }
    return contexts;
  }

  std::optional<std::string> device;
  std::int64_t threads = 0;
};

int dispatch(int argc, char** argv, bool& json) {
  CLI::App app("Fused operators for LLM inference.", "fusedops");
  app.set_version_flag("--version", version());
  app.require_subcommand(1);

  DeviceArguments device;
  std::uint64_t seed = 0;
  CLI::App& run_command =
      *app.add_subcommand("run", "Check one operator against the float64 reference, and time it");
  std::optional<harness::Case> chosen;
  add_operators(run_command, chosen);
  device.add_to(run_command, "cpu");
  run_command.add_option("--seed", seed, "The seed of the data")->capture_default_str();
  std::string start;
  run_command
      .add_option("--start", start,
                  "On a simulated chip, time a first launch (cold, the default), one after L2 was "
                  "emptied (flushed), or one of many back to back (warm)")
      ->transform(CLI::IsMember({"cold", "flushed", "warm"}, CLI::ignore_case));
  bool warm_l2 = false;
  run_command
      .add_flag("--warm-l2", warm_l2,
                "On a simulated chip, time a second launch, with what the first left in L2")
      ->excludes("--start");
  run_command.add_flag("--json", json, "Print one JSON object");

  std::vector<std::int64_t> tokens{1, 2048};
  CLI::App& demo_command = *app.add_subcommand("demo", "Run all operators at Qwen3.5-27B's shapes");
  demo_command.add_option("--tokens", tokens, "Token counts")
      ->check(CLI::Range(1, 1 << 30))
      ->capture_default_str();
  device.add_to(demo_command, "the CPU, a 910B and a 950");

  app.add_subcommand("info", "Show the devices, their operators, the vector target and the threads")
      ->add_flag("--json", json, "Print one JSON object");

  try {
    std::vector<std::string> words(argv + 1, argv + argc);
    CLI::App* command = &app;
    for (std::string& word : words) {
      if (word.starts_with('-') || command->get_require_subcommand_min() == 0) break;
      command = &find_subcommand(*command, word);
    }
    if (command == &run_command && words.size() == 1) throw CLI::RequiredError("An operator");
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  }
  if (chosen) {
    return run(*chosen, device.contexts({"cpu"})[0], {seed, json, warm_l2, start}) ? 0 : 1;
  }
  if (demo_command) return demo(tokens, device.contexts({"cpu", "sim:910b", "sim:950"})) ? 0 : 1;
  info(json);
  return 0;
}

}  // namespace
}  // namespace fusedops::cli

int main(int argc, char** argv) {
  // A write to a closed pipe, or past a limit on files, is to fail like any other.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
  bool json = false;
  try {
    const int status = fusedops::cli::dispatch(argc, argv, json);
    fusedops::cli::flush_output();
    return status;
  } catch (const std::bad_alloc&) {
    fusedops::cli::print_error("out of memory; try a smaller shape", json);
  } catch (const std::exception& error) {
    fusedops::cli::print_error(error.what(), json);
  }
  return 2;
}
