#pragma once

// The norms: statistics over groups of the last axis, and a gate before or after.
// nvcc reads this file and cannot compile fmt 9, so it does not include core/call.h.

#include <cstdint>

#include "core/loop_nest.h"
#include "core/operator.h"
#include "fusedops/layer_norm_args.h"

#define FUSEDOPS_NORMS(X) X(layer_norm_fwd, LayerNormFwd)

namespace fusedops::ops {

/// A normalised value is at most about sqrt(width). With a weight and an offset below this, their
/// product is then under half a ULP of the largest float32, and no bias can make it overflow.
inline constexpr float heavy_weight = 0x1p64F;

/// The range of rstd in which float32 serves. Above it squares that underflow may matter, and below
/// it rstd itself is close to underflow.
inline constexpr float least_rstd = 0x1p-100F;
inline constexpr float greatest_rstd = 0x1p50F;

core::ShapeRule shapes_of_norm;

inline constexpr LayerNormOptions norm_defaults;
inline constexpr core::Operator layer_norm_fwd{
    "layer_norm_fwd",
    core::Family::norm,
    "LayerNorm or RMSNorm of each group of the last axis, gated by z",
    {{"x", core::Role::input, {core::floats}},
     {"weight", core::Role::input, core::like("x", {DType::float32})},
     {"bias", core::Role::optional, core::like("weight")},
     {"z", core::Role::optional, core::like("x")},
     {"out", core::Role::output, core::like("x"), {"x", "weight", "bias", "z"}},
     {"mean", core::Role::statistic, {{DType::float32}}},
     {"rstd", core::Role::statistic, {{DType::float32}}}},
    {{"eps", norm_defaults.eps, "Added to the variance"},
     {"group_size", norm_defaults.group_size, "Elements in a group; 0 or less for the row"},
     {"norm_before_gate", norm_defaults.norm_before_gate, "Gate the norm's output, not its input"},
     {"is_rms_norm", norm_defaults.is_rms_norm, "RMSNorm, not LayerNorm"},
     {"gate",
      static_cast<std::int64_t>(norm_defaults.gate),
      "The function of z",
      true,
      {"silu", "sigmoid"}},
     {"weight_offset", norm_defaults.weight_offset, "Added to the weight", true}},
    shapes_of_norm};

/// Its slots.
namespace norm {
enum Slot : std::uint8_t { x, weight, bias, z, out, mean, rstd };
}

core::Call norm_call(const LayerNormInputs& in, const LayerNormOutputs& results,
                     const LayerNormOptions& options);
LayerNormOptions norm_options(const core::Call& call);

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
  core::LoopNest<tensors> loops;  ///< Over all groups of all rows.
};

LayerNormProblem fold_norm(const core::Call& call);

}  // namespace fusedops::ops
