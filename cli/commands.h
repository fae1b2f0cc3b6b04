#pragma once

// The subcommands. Each prints its report; run and demo return whether every result was right.

#include <cstdint>
#include <string_view>
#include <vector>

#include "fusedops/device.h"
#include "harness/case.h"

namespace fusedops::cli {

struct RunOptions {
  std::uint64_t seed = 0;
  bool json = false;
  bool warm_l2 = false;
  std::string start{};  ///< Of a simulated launch. Empty for the default.
};

bool run(const harness::Case& description, const Context& context, const RunOptions& options);
bool demo(const std::vector<std::int64_t>& token_counts, const std::vector<Context>& devices);
void info(bool json);

/// Throws if anything that was printed could not be written.
void flush_output();

/// Reports a refusal on standard error, and with `json` on standard output too.
void print_error(std::string_view message, bool json) noexcept;

}  // namespace fusedops::cli
