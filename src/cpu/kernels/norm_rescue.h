#pragma once

// The norm in float64, for the groups and the outputs that take float32 out of its range. No
// step can overflow there: x * g is below 2^256, and its square below 2^512.

#include <cstdint>

#include "cpu/kernels/norm.h"

namespace fusedops::cpu {

struct Statistics {
  double mean = 0;
  double rstd = 0;
};

/// Each takes one group of a tile, and reads `tile.x` and `tile.z` but not `tile.gated`.
struct RescueKernels {
  /// `sum += sum(u - centre)` and `squares += sum((u - centre)^2)`
  void (*add_deviations)(const NormVariant& variant, const NormTile& tile, std::int64_t group,
                         double centre, double& sum, double& squares);
  /// Writes all of y, with `offset` added to the prepared weights.
  void (*normalise)(const NormVariant& variant, const NormTile& tile, std::int64_t group,
                    Statistics statistics, double offset);
  /// Replaces those elements of y for which `NormKernels::normalise` overflowed before the gate.
  void (*mend)(const NormVariant& variant, const NormTile& tile, std::int64_t group,
               Statistics statistics);
};

/// The kernels for the best vector target of this machine.
RescueKernels rescue_kernels(DType dtype);

/// Whether any of `count` weights is at least `ops::heavy_weight` in size, or a NaN.
bool has_heavy_weight(const void* weights, DType dtype, std::int64_t count, std::int64_t stride);

}  // namespace fusedops::cpu
