#pragma once

// The tables of modelled times, printed in Markdown. Each also goes to a CSV file, if
// FUSEDOPS_RESULTS names a folder.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ascend/op_host/tiling.h"
#include "ascsim/ascsim.h"
#include "fusedops/device.h"
#include "harness/trial.h"

namespace fusedops::bench {

using Cells = std::vector<std::string>;

struct Heading {
  std::string_view name;  ///< As on the command line.
  std::string_view title;
  std::string_view source;
};

void print_heading(const Heading& heading, const Cells& cells);
void print_row(const Cells& cells);

Device simulated(std::string_view chip);

using ascsim::Start;

/// Throws if the checker finds a fault.
LaunchReport model(const harness::Trial& trial, std::string_view chip, Start start = Start::cold,
                   std::optional<ascend::Shares> shares = {});
/// Cold.
double roof_us(const harness::Trial& trial, std::string_view chip);

/// One of `harness::model_cases`.
harness::Case named(std::string_view name, std::int64_t tokens);

void print_roof_shares(const std::vector<std::int64_t>& token_counts);
void print_floors(std::int64_t tokens);
void print_short_tasks();
void print_sequences();
void print_sequence_floors();
void print_sweeps(const std::vector<std::int64_t>& token_counts);
void print_unfused(const std::vector<std::int64_t>& token_counts);
void print_vendor_kernels();

}  // namespace fusedops::bench
