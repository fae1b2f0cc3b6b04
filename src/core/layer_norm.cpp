#include "core/layer_norm.h"

#include <cmath>
#include <cstring>
#include <optional>

#include "core/checks.h"
#include "core/shape.h"
#include "core/text.h"

namespace fusedops::core {
namespace {

constexpr std::string_view op = layer_norm_name;

std::int64_t group_width(const ConstTensorView& x, const LayerNormOptions& options) {
  return options.group_size > 0 ? options.group_size : broadcast_extent(x.shape, 0);
}

/// By its bits, since the caller's mode may take a subnormal for zero.
bool is_negative(double value) {
  constexpr std::uint64_t minus_zero = std::uint64_t{1} << 63U;
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits > minus_zero;
}

Status check_options(const LayerNormOptions& options, std::int64_t n) {
  if (!std::isfinite(options.eps) || is_negative(options.eps)) {
    return refuse(op, "eps is {}; expected a finite value that is not negative", options.eps);
  }
  if (options.group_size > 0 && n % options.group_size != 0) {
    return refuse(op, "group_size is {}; expected a divisor of {}, the last extent of x, or -1",
                  options.group_size, n);
  }
  if (options.gate != Gate::silu && options.gate != Gate::sigmoid) {
    return refuse(op, "gate has code {}; expected silu or sigmoid", static_cast<int>(options.gate));
  }
  if (!std::isfinite(options.weight_offset)) {
    return refuse(op, "weight_offset is {}; expected a finite float32 value",
                  options.weight_offset);
  }
  return {};
}

Status check_like(Argument argument, Argument model, std::string_view reason) {
  FUSEDOPS_TRY(check_view(op, argument));
  FUSEDOPS_TRY(check_same_dtype(op, argument, model));
  return check_shape(op, argument, model.view.shape, reason);
}

/// Applies `check` to the output and each input in turn.
template <class Check>
Status check_against_inputs(Argument output, const LayerNormInputs& in, Check check) {
  FUSEDOPS_TRY(check_writable(op, output));
  FUSEDOPS_TRY(check(op, output, {"x", in.x}));
  FUSEDOPS_TRY(check(op, output, {"weight", in.weight}));
  if (in.bias) FUSEDOPS_TRY(check(op, output, {"bias", *in.bias}));
  if (in.z) FUSEDOPS_TRY(check(op, output, {"z", *in.z}));
  return {};
}

Status check_statistic(Argument statistic, std::int64_t size, std::string_view reason,
                       const LayerNormInputs& in, Argument y) {
  FUSEDOPS_TRY(check_view(op, statistic));
  FUSEDOPS_TRY(check_shape(op, statistic, {size}, reason));
  if (statistic.view.dtype != DType::float32) {
    return refuse(op, "{} has type {}; expected float32", statistic.name,
                  to_text(statistic.view.dtype));
  }
  FUSEDOPS_TRY(check_against_inputs(statistic, in, check_apart));
  return check_apart(op, statistic, y);
}

template <class Element, class Void>
Strided<Element> along_last_axis(const BasicTensorView<Void>& view) {
  const std::size_t last = view.shape.rank() - 1;
  return {static_cast<Element*>(view.data), view.shape[last] == 1 ? 1 : view.strides[last]};
}

}  // namespace

Status parse_gate(std::string_view name, Gate& gate) {
  if (name != "silu" && name != "sigmoid") {
    return refuse(op, "gate is '{}'; expected 'silu' or 'sigmoid'", name);
  }
  gate = name == "silu" ? Gate::silu : Gate::sigmoid;
  return {};
}

std::int64_t group_count(const ConstTensorView& x, const LayerNormOptions& options) {
  return is_empty(x.shape) ? 0 : element_count(x.shape).value_or(0) / group_width(x, options);
}

Status check_layer_norm_inputs(const LayerNormInputs& in, const LayerNormOptions& options,
                               std::int64_t& stats_size) {
  const Argument x{"x", in.x};
  FUSEDOPS_TRY(check_view(op, x));
  if (in.x.shape.rank() == 0) return refuse(op, "x has rank 0; expected rank 1 or more");
  const std::int64_t n = broadcast_extent(in.x.shape, 0);

  const Argument weight{"weight", in.weight};
  FUSEDOPS_TRY(check_view(op, weight));
  if (in.weight.dtype != in.x.dtype && in.weight.dtype != DType::float32) {
    return refuse(op, "weight has type {}; expected float32 or the type of x, {}",
                  to_text(in.weight.dtype), to_text(in.x.dtype));
  }
  FUSEDOPS_TRY(check_shape(op, weight, {n}, "the last extent of x"));
  if (in.bias) FUSEDOPS_TRY(check_like({"bias", *in.bias}, weight, "the last extent of x"));
  if (in.z) FUSEDOPS_TRY(check_like({"z", *in.z}, x, "the shape of x"));
  FUSEDOPS_TRY(check_options(options, n));

  stats_size = group_count(in.x, options);
  return {};
}

Status check_layer_norm(const LayerNormInputs& in, const LayerNormOutputs& out,
                        const LayerNormOptions& options) {
  std::int64_t size = 0;
  FUSEDOPS_TRY(check_layer_norm_inputs(in, options, size));

  const ConstTensorView y_view = out.y;
  const Argument y{"out", y_view};
  FUSEDOPS_TRY(check_like(y, {"x", in.x}, "the shape of x"));
  FUSEDOPS_TRY(check_against_inputs(y, in, check_apart_or_in_place));

  constexpr std::string_view one_per_group = "one value for each group of each row";
  if (out.mean) {
    const bool rms = options.is_rms_norm;
    FUSEDOPS_TRY(check_statistic({"mean", *out.mean}, rms ? 0 : size,
                                 rms ? "as RMSNorm has no mean" : one_per_group, in, y));
  }
  if (out.rstd) FUSEDOPS_TRY(check_statistic({"rstd", *out.rstd}, size, one_per_group, in, y));
  if (out.mean && out.rstd) return check_apart(op, {"mean", *out.mean}, {"rstd", *out.rstd});
  return {};
}

LayerNormProblem fold_layer_norm(const LayerNormInputs& in, const LayerNormOutputs& out,
                                 const LayerNormOptions& options) {
  const std::int64_t n = broadcast_extent(in.x.shape, 0);
  LayerNormProblem p;
  p.options = options;
  p.dtype = in.x.dtype;
  p.weight_dtype = in.weight.dtype;
  p.rows = element_count(in.x.shape).value_or(0) / n;
  p.width = group_width(in.x, options);
  p.groups = n / p.width;
  p.x = along_last_axis<const void>(in.x);
  p.weight = along_last_axis<const void>(in.weight);
  p.y = along_last_axis<void>(out.y);
  if (in.z) p.z = along_last_axis<const void>(*in.z);
  if (in.bias) p.bias = along_last_axis<const void>(*in.bias);
  if (out.mean && !options.is_rms_norm) p.mean = along_last_axis<float>(*out.mean);
  if (out.rstd) p.rstd = along_last_axis<float>(*out.rstd);

  p.loops.wrap(
      {p.groups, {p.y.stride * p.width, p.x.stride * p.width, p.z.stride * p.width, p.rows, 1}});
  const ConstTensorView y = out.y;
  std::int64_t rows_inside = 1;
  for (std::size_t depth = 1; depth < y.shape.rank(); ++depth) {
    const std::int64_t extent = broadcast_extent(y.shape, depth);
    p.loops.wrap({extent,
                  {broadcast_stride(y, depth), broadcast_stride(in.x, depth),
                   in.z ? broadcast_stride(*in.z, depth) : 0, rows_inside, 0}});
    rows_inside *= extent;
  }
  return p;
}

}  // namespace fusedops::core
