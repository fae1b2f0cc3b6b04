#pragma once

// The passes of a norm over a tile that fits the cache.

#include <bit>
#include <cstdint>

#include "cpu/cache.h"
#include "cpu/kernels/rows.h"
#include "fusedops/layer_norm_args.h"
#include "ops/norm/norm.h"

namespace fusedops::cpu {

/// `count` groups, each cut to `width` elements.
struct NormTile {
  std::int64_t count = 0;
  std::int64_t width = 0;
  Rows<const void> x, z, residual;
  Rows<void> y, sum;
  Rows<float> gated;               ///< Prepared `x * g`, when the gate comes first.
  Rows<const float> weight, bias;  ///< Prepared.
  Ahead ahead{};                   ///< With a residual, when x has become the sum.
  Gate gate = Gate::silu;
  Stores stores = Stores::cached;
};

/// Whether float32 served for the group that has this rstd. An overflow in any sum makes it 0 or
/// NaN.
constexpr bool is_in_range(float rstd) {
  // One unsigned comparison, which unlike two of floats does not keep a loop from being vectorised.
  constexpr auto least = std::bit_cast<std::uint32_t>(ops::least_rstd);
  constexpr auto greatest = std::bit_cast<std::uint32_t>(ops::greatest_rstd);
  return std::bit_cast<std::uint32_t>(rstd) - least <= greatest - least;
}

/// Chosen by type and options. Below, `u` is `tile.gated` if the gate comes first, else `tile.x`,
/// and the arrays have one entry for each group.
struct NormKernels {
  /// `to = from + offset`, as prepared floats: from the input's type, and from float32.
  using Prepare = void(const void* from, std::int64_t count, float offset, float* to);
  Prepare *prepare, *prepare_floats;
  /// `gated = x * g`. Null unless the gate comes first.
  void (*gate)(const NormTile& tile);
  /// `sum += sum(u)`
  void (*add_sum)(const NormTile& tile, double* sum);
  /// `squares += sum(u^2)`
  void (*add_squares)(const NormTile& tile, double* squares);
  /// `tile.sum = x + residual`, and then as `add_squares` of that.
  void (*add_residual)(const NormTile& tile, double* squares);
  /// `sum += sum(u - centre)` and `squares += sum((u - centre)^2)`
  void (*add_deviations)(const NormTile& tile, const float* centre, double* sum, double* squares);
  /// `rstd = 1 / sqrt(variance + eps)`. Returns whether every one `is_in_range`.
  bool (*reciprocal_roots)(const double* variance, std::int64_t count, double eps, float* rstd);
  /// `y = (u - mean) * rstd * weight + bias`, times g if the gate comes last.
  void (*normalise)(const NormTile& tile, const float* mean, const float* rstd);
};

enum class GateOrder : std::uint8_t { none, first, last };

struct NormVariant {
  DType dtype;
  GateOrder gate_order;
  bool centred;  ///< LayerNorm, not RMSNorm.
  bool biased;
  bool has_residual;
  bool keeps_floats;  ///< y is prepared floats, to be quantised. Only for a plain RMSNorm.
};

/// The kernels for the best vector target of this machine.
NormKernels norm_kernels(const NormVariant& variant);

}  // namespace fusedops::cpu
