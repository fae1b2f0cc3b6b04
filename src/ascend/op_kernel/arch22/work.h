#pragma once

// What arch22 keeps in the tiling data's work buffers.

#include <cstdint>

namespace fusedops::ascend::arch22 {

enum GateWork : uint8_t { wide_a, wide_b, wide_y, zero_bits };
enum NormWork : uint8_t { norm_input, temporary, wide_z, partial_sums, root_widths };

}  // namespace fusedops::ascend::arch22
