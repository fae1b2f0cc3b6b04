#pragma once

#include <CLI/CLI.hpp>

#include "harness/case.h"

namespace fusedops::cli {

/// Gives `run` the options that all operators share, and a subcommand for each description. The
/// parser then fills in `chosen`.
void add_operators(CLI::App& run, std::optional<harness::Case>& chosen);

}  // namespace fusedops::cli
