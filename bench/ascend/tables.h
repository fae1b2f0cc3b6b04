#pragma once

// The tables of modelled times, in Markdown.

#include <string>
#include <string_view>
#include <vector>

#include "fusedops/device.h"
#include "harness/case.h"

namespace fusedops::bench {

using Cells = std::vector<std::string>;

void print_heading(std::string_view title, const Cells& cells);
void print_row(const Cells& cells);

Device simulated(std::string_view chip);

/// With L2 empty. Throws if the checker finds a fault.
LaunchReport model(const harness::Case& c, std::string_view chip);

/// One of `harness::model_cases`.
harness::Case named(std::string_view name, std::int64_t tokens);

void print_roof_shares(const std::vector<std::int64_t>& token_counts);
void print_one_token();
void print_tile_sweep(std::int64_t tokens);
void print_unfused(const std::vector<std::int64_t>& token_counts);
void print_vendor_kernels();

}  // namespace fusedops::bench
