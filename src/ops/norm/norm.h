#pragma once

// The norms: statistics over groups of the last axis, with a gate before or after, or a residual
// before. Quantising is one too, as it divides a row by its greatest size.
// nvcc reads this file and cannot compile fmt 9, so it does not include core/call.h.

#include <cstdint>

#include "core/loop_nest.h"
#include "core/operator.h"
#include "fusedops/layer_norm_args.h"

#define FUSEDOPS_NORMS(X) X(layer_norm_fwd, LayerNormFwd) FUSEDOPS_ROW_NORMS(X)
#define FUSEDOPS_ROW_NORMS(X)      \
  X(add_rms_norm, ResidualRmsNorm) \
  X(silu_mul_quant, SiluMulRowQuant) X(rms_norm_quant, RmsNormRowQuant)

namespace fusedops::ops {

/// A normalised value is at most about sqrt(width). With a weight and an offset below this, their
/// product is then under half a ULP of the largest float32, and no bias can make it overflow.
inline constexpr float heavy_weight = 0x1p64F;

/// The range of rstd in which float32 serves. Above it squares that underflow may matter, and below
/// it rstd itself is close to underflow.
inline constexpr float least_rstd = 0x1p-100F;
inline constexpr float greatest_rstd = 0x1p50F;

/// `q = y / max(scale, least_scale)`, so that the reciprocal is finite.
inline constexpr float least_scale = 0x1p-126F;

/// What a row's greatest size becomes in `q`.
constexpr float top_of(DType quantised) { return quantised == DType::int8 ? 127 : 448; }

core::ShapeRule shapes_of_norm, shapes_of_add_rms_norm, shapes_of_silu_mul_quant,
    shapes_of_rms_norm_quant;

inline constexpr LayerNormOptions norm_defaults;
inline constexpr core::Option eps_option{"eps", norm_defaults.eps, "Added to the variance"};
inline constexpr core::Option offset_option{"weight_offset", norm_defaults.weight_offset,
                                            "Added to the weight", true};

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
    {eps_option,
     {"group_size", norm_defaults.group_size, "Elements in a group; 0 or less for the row"},
     {"norm_before_gate", norm_defaults.norm_before_gate, "Gate the norm's output, not its input"},
     {"is_rms_norm", norm_defaults.is_rms_norm, "RMSNorm, not LayerNorm"},
     {"gate",
      static_cast<std::int64_t>(norm_defaults.gate),
      "The function of z",
      true,
      {"silu", "sigmoid"}},
     offset_option},
    shapes_of_norm};

/// Its slots.
namespace norm {
enum Slot : std::uint8_t { x, weight, bias, z, out, mean, rstd };
}

inline constexpr core::Operator add_rms_norm{
    "add_rms_norm",
    core::Family::norm,
    "x + residual, and the RMSNorm of that",
    {{"x", core::Role::input, {core::floats}},
     {"residual", core::Role::input, core::like("x")},
     {"weight", core::Role::input, core::like("x", {DType::float32})},
     {"out", core::Role::output, core::like("x"), {"x", "residual"}},
     {"sum_out", core::Role::output, core::like("x"), {"x", "residual"}}},
    {eps_option, offset_option},
    shapes_of_add_rms_norm};

namespace quant {
inline constexpr core::Parameter smooth{"smooth", core::Role::optional,
                                        core::like("x", {DType::float32})};
inline constexpr core::Parameter q{
    "q", core::Role::output, {{DType::int8, DType::float8_e4m3fn}, {}, "dtype"}};
inline constexpr core::Parameter scale{"scale", core::Role::output, {{DType::float32}}};
inline constexpr core::Option dtype{
    "dtype", std::int64_t{0}, "The type of q", true, {"int8", "float8_e4m3fn"}};
}  // namespace quant

inline constexpr core::Operator silu_mul_quant{"silu_mul_quant",
                                               core::Family::norm,
                                               "silu(x) * other * smooth, quantised by the row",
                                               {{"x", core::Role::input, {core::floats}},
                                                {"other", core::Role::input, core::like("x")},
                                                quant::smooth,
                                                quant::q,
                                                quant::scale},
                                               {quant::dtype},
                                               shapes_of_silu_mul_quant};

inline constexpr core::Operator rms_norm_quant{
    "rms_norm_quant",
    core::Family::norm,
    "RMSNorm of x + residual, times smooth, quantised by the row",
    {{"x", core::Role::input, {core::floats}},
     {"weight", core::Role::input, core::like("x", {DType::float32})},
     {"residual", core::Role::optional, core::like("x")},
     quant::smooth,
     quant::q,
     quant::scale,
     {"sum_out", core::Role::output, core::like("x"), {"x", "residual"}}},
    {eps_option, offset_option, quant::dtype},
    shapes_of_rms_norm_quant};

/// Whether it is one of those above, which every engine of the family takes.
constexpr bool is_norm(const core::Operator& op) {
  return &op == &layer_norm_fwd || &op == &add_rms_norm || &op == &silu_mul_quant ||
         &op == &rms_norm_quant;
}

/// A call's tensors by their part in the family's formula. Null if it has no such part.
struct NormTensors {
  const ConstTensorView *x, *z, *residual, *weight, *bias, *smooth;
  const ConstTensorView *y, *sum, *mean, *rstd, *scale;
};

/// `silu_mul_quant` is a gate that comes first, with no weight: its `other` is x, and its `x` is z.
NormTensors norm_tensors(const core::Call& call);

core::Call norm_call(const LayerNormInputs& in, const LayerNormOutputs& results,
                     const LayerNormOptions& options);
/// For any operator of the family.
LayerNormOptions norm_options(const core::Call& call);

inline std::int64_t group_width(const Dims& shape, const LayerNormOptions& options) {
  return options.group_size > 0 ? options.group_size : shape[shape.rank() - 1];
}

/// A tensor seen along one axis.
template <class Element>
struct Strided {
  Element* data = nullptr;  ///< Null if the caller left the tensor out.
  std::int64_t stride = 0;  ///< In elements.
};

/// A call that is checked and not empty.
struct LayerNormProblem {
  /// Indices into each loop's strides. `of_stats` is the index `group * m + row`, or the place of a
  /// row's scale, and `of_group` the group's number within its row. No call has z and a residual.
  enum Tensor : std::uint8_t { of_y, of_x, of_z, of_sum, of_stats, of_group, tensors };
  static constexpr Tensor of_residual = of_z;

  [[nodiscard]] bool normalises() const { return weight.data != nullptr; }
  [[nodiscard]] bool has_residual() const { return residual.data != nullptr; }
  [[nodiscard]] bool quantises() const { return scale.data != nullptr; }

  LayerNormOptions options;
  DType dtype = DType::float32;
  DType weight_dtype = DType::float32;
  DType smooth_dtype = DType::float32;
  DType y_dtype = DType::float32;
  std::int64_t rows = 0;                                     ///< m
  std::int64_t groups = 0;                                   ///< In each row.
  std::int64_t width = 0;                                    ///< Of each group.
  Strided<const void> x, z, residual, weight, bias, smooth;  ///< Along the last axis.
  Strided<void> y, sum;
  Strided<float> mean, rstd, scale;
  core::LoopNest<tensors> loops;  ///< Over all groups of all rows.
};

LayerNormProblem fold_norm(const core::Call& call);

}  // namespace fusedops::ops
