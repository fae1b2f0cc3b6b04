#pragma once

#include <cstddef>
#include <cstdint>

#include "fusedops/device.h"
#include "harness/case.h"
#include "harness/reference.h"

namespace fusedops::cli {

struct Measurement {
  harness::Verdict verdict;
  std::size_t bytes = 0;  ///< Read and written by one call.
  double time_us = 0;     ///< The median.
  double roof_share = 0;  ///< The median of paired ratios: the roof's time over ours.

  [[nodiscard]] double gigabytes_per_second() const {
    return static_cast<double>(bytes) / time_us / 1e3;
  }
};

/// Checks a case against the reference, then times it beside the roof. Throws if it is refused.
Measurement measure(const harness::Case& description, const Context& context, std::uint64_t seed);

}  // namespace fusedops::cli
