#pragma once

// Between rows of any type and stride, and float32 in its natural order.

#include <algorithm>
#include <cstdint>

#include "cpu/copy.h"
#include "cpu/kernels/rows.h"
#include "fusedops/tensor.h"

namespace fusedops::cpu {

inline constexpr std::int64_t max_float_columns = 256;

inline void zero_rows(Rows<float> to, std::int64_t rows, std::int64_t columns) {
  for (std::int64_t row = 0; row < rows; ++row) std::fill_n(to[row], columns, 0.0F);
}

/// Each row of `to` ends with zeros, up to `padded(columns)`.
void widen_patch(Patch<const void> from, DType dtype, Rows<float> to, std::int64_t rows,
                 std::int64_t columns);

/// Rounds to nearest even. It may read each row of `from` up to `padded(columns)`.
void narrow_patch(Rows<const float> from, Patch<void> to, DType dtype, std::int64_t rows,
                  std::int64_t columns);

}  // namespace fusedops::cpu
