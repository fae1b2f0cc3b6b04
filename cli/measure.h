#pragma once

#include <cstddef>

#include "fusedops/device.h"
#include "harness/trial.h"

namespace fusedops::cli {

struct Speed {
  double time_us = 0;  ///< The median; or on a simulated chip the model's, never the host's.
  double gigabytes_per_second = 0;
  double roof_share = 0;  ///< The roof's time over ours.
};

struct Measurement {
  harness::Verdict verdict;
  std::size_t bytes = 0;  ///< Read and written by one call.
  LaunchReport launch{};
  Speed speed{};
};

/// Checks a case against the reference, then times it beside the roof. Throws if it is refused.
Measurement measure(const harness::Trial& trial, const Context& context);

}  // namespace fusedops::cli
