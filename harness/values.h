#pragma once

// Seeded data.

#include <cstdint>
#include <limits>

#include "fusedops/tensor.h"

namespace fusedops::harness {

struct Distribution {
  double mean = 0;
  double deviation = 2;
  double zeros = 0;
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
  bool extreme = false;
  bool finite = false;
  bool every = false;
};

/// Integers and bools get a pattern that is no valid index.
void fill(void* data, DType dtype, std::int64_t count, Distribution from, std::uint64_t seed);

}  // namespace fusedops::harness
