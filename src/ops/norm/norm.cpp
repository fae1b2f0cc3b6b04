#include "ops/norm/norm.h"

#include <cmath>
#include <cstring>
#include <optional>

#include "core/call.h"
#include "core/shape.h"
#include "core/text.h"

namespace fusedops::ops {

using namespace core;
using namespace norm;

namespace {

constexpr std::string_view op = layer_norm_fwd.name;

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
  if (!std::isfinite(options.weight_offset)) {
    return refuse(op, "weight_offset is {}; expected a finite float32 value",
                  options.weight_offset);
  }
  return {};
}

/// Null if the call leaves the tensor out.
template <class Element>
Strided<Element> along_last_axis(const Call& call, Slot slot) {
  if (!call.tensors[slot]) return {};
  const ConstTensorView& view = call[slot];
  const std::size_t last = view.shape.rank() - 1;
  return {static_cast<Element*>(const_cast<void*>(view.data)),
          view.shape[last] == 1 ? 1 : view.strides[last]};
}

}  // namespace

Call norm_call(const LayerNormInputs& in, const LayerNormOutputs& results,
               const LayerNormOptions& options) {
  Call call(layer_norm_fwd);
  call.tensors[x].emplace(in.x);
  call.tensors[weight].emplace(in.weight);
  call.tensors[bias] = in.bias;
  call.tensors[z] = in.z;
  call.tensors[out].emplace(results.y);
  call.tensors[mean] = results.mean;
  call.tensors[rstd] = results.rstd;
  call.options = {options.eps,
                  options.group_size,
                  options.norm_before_gate,
                  options.is_rms_norm,
                  static_cast<std::int64_t>(options.gate),
                  options.weight_offset};
  return call;
}

LayerNormOptions norm_options(const Call& call) {
  if (call.op != &layer_norm_fwd) throw std::logic_error("the call is not layer_norm_fwd's");
  const auto& o = call.options;
  return {std::get<double>(o[0]),
          std::get<std::int64_t>(o[1]),
          std::get<bool>(o[2]),
          std::get<bool>(o[3]),
          static_cast<Gate>(std::get<std::int64_t>(o[4])),
          std::get<float>(o[5])};
}

Status shapes_of_norm(const Call& call, OutputShapes& shapes) {
  const Dims& shape = call[x].shape;
  if (shape.rank() == 0) return refuse(op, "x has rank 0; expected rank 1 or more");
  const std::int64_t n = broadcast_extent(shape, 0);
  for (const Slot slot : {weight, bias}) {
    if (!call.tensors[slot]) continue;
    FUSEDOPS_TRY(check_shape(op, call.argument(slot), {n}, "the last extent of x"));
  }
  if (call.tensors[z]) FUSEDOPS_TRY(check_shape(op, call.argument(z), shape, "the shape of x"));
  const LayerNormOptions options = norm_options(call);
  FUSEDOPS_TRY(check_options(options, n));

  const std::int64_t count = element_count(shape).value_or(0);
  shapes[0] = {shape, "the shape of x"};
  shapes[2] = {{count == 0 ? 0 : count / group_width(call[x], options)},
               "one value for each group of each row"};
  shapes[1] = options.is_rms_norm ? OutputShape{{0}, "as RMSNorm has no mean"} : shapes[2];
  return {};
}

LayerNormProblem fold_norm(const Call& call) {
  const std::int64_t n = broadcast_extent(call[x].shape, 0);
  LayerNormProblem p;
  p.options = norm_options(call);
  p.dtype = call[x].dtype;
  p.weight_dtype = call[weight].dtype;
  p.rows = element_count(call[x].shape).value_or(0) / n;
  p.width = group_width(call[x], p.options);
  p.groups = n / p.width;
  p.x = along_last_axis<const void>(call, x);
  p.weight = along_last_axis<const void>(call, weight);
  p.bias = along_last_axis<const void>(call, bias);
  p.z = along_last_axis<const void>(call, z);
  p.y = along_last_axis<void>(call, out);
  if (!p.options.is_rms_norm) p.mean = along_last_axis<float>(call, mean);
  p.rstd = along_last_axis<float>(call, rstd);

  p.loops.wrap(
      {p.groups, {p.y.stride * p.width, p.x.stride * p.width, p.z.stride * p.width, p.rows, 1}});
  const ConstTensorView& y = call[out];
  std::int64_t rows_inside = 1;
  for (std::size_t depth = 1; depth < y.shape.rank(); ++depth) {
    const std::int64_t extent = broadcast_extent(y.shape, depth);
    p.loops.wrap({extent,
                  {broadcast_stride(y, depth), broadcast_stride(call[x], depth),
                   call.tensors[z] ? broadcast_stride(call[z], depth) : 0, rows_inside, 0}});
    rows_inside *= extent;
  }
  return p;
}

}  // namespace fusedops::ops
