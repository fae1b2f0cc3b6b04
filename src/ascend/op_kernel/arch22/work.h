#pragma once

// What arch22 keeps in the tiling data's work buffers.

#include <cstdint>

#include "../tiling_data.h"

namespace fusedops::ascend::arch22 {

enum GateWork : uint8_t { wide_a, wide_b, wide_y, zero_bits, gate_spare };
enum NormWork : uint8_t { norm_spare, norm_result, partial_sums, roots, pair_offsets };

/// A call can take every other block of a pair of repeats, and so leave half of the banks free. An
/// element takes 10 bytes of UB or more, so a tile has fewer pairs than a call has repeats.
constexpr int64_t pair_floats = 128;

/// Up to so many rows, a statistic costs less as a scalar of each row's own call.
constexpr uint32_t few_rows = 4;

/// Whether a norm's tile is one run of whole pairs. float32 has no use for that: memory bounds it.
FUSEDOPS_SHARED bool has_whole_pairs(const Walk& walk, int64_t element_bytes) {
  return element_bytes < 4 && walk.columns.extent % pair_floats == 0 &&
         walk.pitch == walk.columns.extent;
}

/// So wide that a tile has few rows.
FUSEDOPS_SHARED bool is_wide(const Walk& walk) { return walk.columns.extent >= 2048; }

/// Whether the spare buffer is half as large, as it only takes squares that are added in twos.
FUSEDOPS_SHARED bool folds_squares(const LayerNormTiling& tiling, int64_t element_bytes) {
  return has_whole_pairs(tiling.walk, element_bytes) && is_wide(tiling.walk) && !tiling.is_gated();
}

/// Quantising first finds each block's greatest and least value. This is where the least begin, on
/// the other half of the banks, and there are as many of the greatest.
FUSEDOPS_SHARED uint32_t least_values_at(uint32_t rows, uint32_t columns) {
  const uint32_t floats = rows * ((columns + 63) / 64 * 8);
  return (floats + 63) / 128 * 128 + 64;
}

/// What quantising keeps for each of a tile's rows, counted in eights: three floats and a block.
constexpr uint32_t peak_floats = 11;

}  // namespace fusedops::ascend::arch22
