#pragma once

// What arch35 keeps in the tiling data's work buffers. All else stays in registers.

#include <cstdint>

namespace fusedops::ascend::arch35 {

enum NormWork : uint8_t { wide_rows };  ///< A gated input, or y before it is quantised.

/// The search for a row's greatest size takes so many registers at once, and reads on past its end.
constexpr uint32_t peak_fan_in = 4;

/// Two levels of 16 registers, which is as much as a sum may add in sequence and stay accurate.
constexpr uint32_t sum_fan_in = 16;
constexpr uint32_t max_norm_columns = sum_fan_in * sum_fan_in * 64;

}  // namespace fusedops::ascend::arch35
