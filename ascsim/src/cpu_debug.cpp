// ICPU_RUN_KF, and the environment variables that steer it.

#include <fmt/format.h>

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <system_error>

#include "ascsim/ascsim.h"

namespace ascsim {
namespace {

thread_local std::uint64_t current_tiling_key = 0;

// Empty if it is not set.
std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool switch_variable(const char* name, bool otherwise) {
  const std::string_view text = variable(name);
  if (text.empty()) return otherwise;
  if (text == "on" || text == "off") return text == "on";
  throw std::invalid_argument(fmt::format("{} is '{}'; expected on or off", name, text));
}

template <typename Number>
std::optional<Number> number_variable(const char* name) {
  const std::string_view text = variable(name);
  if (text.empty()) return std::nullopt;
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc{} && end == text.end()) return number;
  throw std::invalid_argument(fmt::format("{} is '{}'; expected a whole number", name, text));
}

const Chip& chip_for(int arch) {
  const std::string_view name = variable("ASCSIM_CHIP");
  if (name.empty()) return find_chip(arch == 2201 ? "910b" : "950");
  const Chip& chip = find_chip(name);
  if (chip.arch == arch) return chip;
  throw std::invalid_argument(fmt::format(
      "ASCSIM_CHIP is {}, a {}, but this program was compiled for {}", chip.name, chip.arch, arch));
}

}  // namespace

Options Options::from_environment() {
  Options options;
  options.checks = switch_variable("ASCSIM_CHECKS", options.checks);
  options.auto_sync = switch_variable("ASCSIM_AUTO_SYNC", options.auto_sync);
  options.ulp_seed = number_variable<std::uint64_t>("ASCSIM_ULP_SEED");
  options.threads = number_variable<int>("ASCSIM_THREADS").value_or(options.threads);
  options.usable_ub_bytes = number_variable<int>("ASCSIM_UB_BYTES");
  options.suppressions_file = variable("ASCSIM_SUPPRESS");
  options.profile_file = variable("ASCSIM_PROFILE");
  options.trace_file = variable("ASCSIM_TRACE");
  if (const auto start = variable("ASCSIM_START"); !start.empty()) {
    options.start = find_start(start);
  }
  options.clock_mhz = number_variable<int>("ASCSIM_CLOCK_MHZ");
  options.vf_fusion = switch_variable("ASCSIM_VF_FUSION", options.vf_fusion);
  if (switch_variable("ASCSIM_KEEP_L2", false)) {
    static const std::shared_ptr<L2> of_process = make_l2();
    options.l2 = of_process;
  }
  return options;
}

namespace detail {

void set_tiling_key(std::uint64_t key) { current_tiling_key = key; }

void run_or_exit(int arch, const char* name, const Kernel& kernel) {
  try {
    Options options = Options::from_environment();
    options.tiling_key = current_tiling_key;
    options.name = name;
    const Chip& chip = chip_for(arch);
    const Report report = launch(chip.name, options, kernel);
    fmt::print(stderr, "{}", to_string(report));
    if (report.ok()) return;
    const std::size_t count = report.findings.size();
    fmt::print(stderr, "ascsim: {} finding{} in {} on {}\n", count, count == 1 ? "" : "s", name,
               chip.name);
  } catch (const std::logic_error& error) {
    fmt::print(stderr, "ascsim: cannot run {}: {}\n", name, error.what());
  } catch (const std::system_error& error) {
    fmt::print(stderr, "ascsim: after running {}: {}\n", name, error.what());
  }
  std::exit(EXIT_FAILURE);
}

}  // namespace detail
}  // namespace ascsim
