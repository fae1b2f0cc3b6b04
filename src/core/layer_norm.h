#pragma once

// The contract of LayerNormFwd, and the folded form that back ends receive.

#include <cstdint>
#include <string_view>

#include "core/loop_nest.h"
#include "fusedops/layer_norm_args.h"
#include "fusedops/status.h"

namespace fusedops::core {

inline constexpr std::string_view layer_norm_name = "layer_norm_fwd";

/// A normalised value is at most about sqrt(width). With a weight and an offset below this, their
/// product is then under half a ULP of the largest float32, and no bias can make it overflow.
inline constexpr float heavy_weight = 0x1p64F;

/// The range of rstd in which float32 serves. Above it squares that underflow may matter, and below
/// it rstd itself is close to underflow.
inline constexpr float least_rstd = 0x1p-100F;
inline constexpr float greatest_rstd = 0x1p50F;

/// Reads "silu" or "sigmoid".
Status parse_gate(std::string_view name, Gate& gate);

/// The groups in all rows of a checked `x`.
std::int64_t group_count(const ConstTensorView& x, const LayerNormOptions& options);

/// Checks the inputs and options, and gives the length of `rstd`.
Status check_layer_norm_inputs(const LayerNormInputs& in, const LayerNormOptions& options,
                               std::int64_t& stats_size);

/// Checks a whole call.
Status check_layer_norm(const LayerNormInputs& in, const LayerNormOutputs& out,
                        const LayerNormOptions& options);

/// A tensor seen along one axis.
template <class Element>
struct Strided {
  Element* data = nullptr;  ///< Null if the caller left the tensor out.
  std::int64_t stride = 0;  ///< In elements.
};

/// A call that is checked and not empty.
struct LayerNormProblem {
  /// Indices into each loop's strides. `of_stats` is the index `group * m + row`, and `of_group`
  /// the group's number within its row.
  enum Tensor : std::uint8_t { of_y, of_x, of_z, of_stats, of_group, tensors };

  LayerNormOptions options;
  DType dtype = DType::float32;
  DType weight_dtype = DType::float32;
  std::int64_t rows = 0;                   ///< m
  std::int64_t groups = 0;                 ///< In each row.
  std::int64_t width = 0;                  ///< Of each group.
  Strided<const void> x, z, weight, bias;  ///< Along the last axis.
  Strided<void> y;
  Strided<float> mean, rstd;
  LoopNest<tensors> loops;  ///< Over all groups of all rows.
};

LayerNormProblem fold_layer_norm(const LayerNormInputs& in, const LayerNormOutputs& out,
                                 const LayerNormOptions& options);

}  // namespace fusedops::core
