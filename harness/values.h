#pragma once

// Seeded data.

#include <cstdint>

#include "fusedops/tensor.h"

namespace fusedops::harness {

struct Distribution {
  double mean = 0;
  double deviation = 2;
  double zeros = 0;
  bool extreme = false;
  bool finite = false;
  bool every = false;
};

void fill(void* data, DType dtype, std::int64_t count, Distribution from, std::uint64_t seed);

}  // namespace fusedops::harness
