#pragma once

#include <cstddef>
#include <optional>

#include "fusedops/device.h"
#include "harness/trial.h"

namespace fusedops::cli {

struct Speed {
  double time_us = 0;  ///< The median.
  double gigabytes_per_second = 0;
  double roof_share = 0;  ///< The median of paired ratios: the roof's time over ours.
};

struct Measurement {
  harness::Verdict verdict;
  std::size_t bytes = 0;  ///< Read and written by one call.
  LaunchReport launch{};
  std::optional<Speed> speed{};  ///< None on a simulated chip: the host's time says nothing of it.
};

/// Checks a case against the reference, then times it beside the roof. Throws if it is refused.
Measurement measure(const harness::Trial& trial, const Context& context);

}  // namespace fusedops::cli
