// The norms' own checks, and the shapes of their outputs.

#include "ops/norm/norm.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/call.h"
#include "core/shape.h"
#include "ops/gate/gate.h"

namespace fusedops::ops {

using namespace core;

namespace {

constexpr std::string_view like_x = "the shape of x";

/// By its bits, since the caller's mode may take a subnormal for zero.
bool is_negative(double value) {
  constexpr std::uint64_t minus_zero = std::uint64_t{1} << 63U;
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits > minus_zero;
}

Status check_options(const Call& call, std::int64_t n) {
  const std::string_view op = call.op->name;
  const LayerNormOptions options = norm_options(call);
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

/// Those in `columns` have a value for each column of x, and those in `whole` one for each element.
Status check_inputs_of_norm(const Call& call, std::initializer_list<std::size_t> columns,
                            std::initializer_list<std::size_t> whole) {
  const std::string_view op = call.op->name;
  const Dims& shape = call[0].shape;
  if (shape.rank() == 0) return refuse(op, "x has rank 0; expected rank 1 or more");
  const std::int64_t n = broadcast_extent(shape, 0);
  for (const std::size_t slot : columns) {
    if (!call.tensors[slot]) continue;
    FUSEDOPS_TRY(check_shape(op, call.argument(slot), {n}, "the last extent of x"));
  }
  for (const std::size_t slot : whole) {
    if (call.tensors[slot]) FUSEDOPS_TRY(check_shape(op, call.argument(slot), shape, like_x));
  }
  return check_options(call, n);
}

OutputShape scale_for(Dims shape) {
  std::int64_t& last = shape[shape.rank() - 1];
  last = std::min<std::int64_t>(last, 1);
  return {shape, "one value for each row"};
}

}  // namespace

Call norm_call(const LayerNormInputs& in, const LayerNormOutputs& results,
               const LayerNormOptions& options) {
  using namespace norm;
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
  const auto& o = call.options;
  if (call.op == &layer_norm_fwd) {
    return {std::get<double>(o[0]),
            std::get<std::int64_t>(o[1]),
            std::get<bool>(o[2]),
            std::get<bool>(o[3]),
            static_cast<Gate>(std::get<std::int64_t>(o[4])),
            std::get<float>(o[5])};
  }
  LayerNormOptions options;
  options.is_rms_norm = true;
  if (call.op == &silu_mul_quant) {
    options.norm_before_gate = false;
  } else if (call.op == &add_rms_norm || call.op == &rms_norm_quant) {
    options.eps = std::get<double>(o[0]);
    options.weight_offset = std::get<float>(o[1]);
  } else {
    throw std::logic_error("the call is not a norm's");
  }
  return options;
}

Status shapes_of_norm(const Call& call, OutputShapes& shapes) {
  FUSEDOPS_TRY(check_inputs_of_norm(call, {norm::weight, norm::bias}, {norm::z}));
  const LayerNormOptions options = norm_options(call);
  const Dims& shape = call[norm::x].shape;
  const std::int64_t count = element_count(shape).value_or(0);
  shapes[0] = {shape, like_x};
  shapes[2] = {{count == 0 ? 0 : count / group_width(shape, options)},
               "one value for each group of each row"};
  shapes[1] = options.is_rms_norm ? OutputShape{{0}, "as RMSNorm has no mean"} : shapes[2];
  return {};
}

Status shapes_of_add_rms_norm(const Call& call, OutputShapes& shapes) {
  constexpr std::size_t weight = add_rms_norm.slot_of("weight");
  constexpr std::size_t residual = add_rms_norm.slot_of("residual");
  FUSEDOPS_TRY(check_inputs_of_norm(call, {weight}, {residual}));
  shapes[0] = shapes[1] = {call[0].shape, like_x};
  return {};
}

Status shapes_of_rms_norm_quant(const Call& call, OutputShapes& shapes) {
  constexpr std::size_t weight = rms_norm_quant.slot_of("weight");
  constexpr std::size_t residual = rms_norm_quant.slot_of("residual");
  constexpr std::size_t smooth = rms_norm_quant.slot_of("smooth");
  FUSEDOPS_TRY(check_inputs_of_norm(call, {weight, smooth}, {residual}));
  shapes[0] = {call[0].shape, like_x};
  shapes[1] = scale_for(call[0].shape);
  shapes[2] = call.tensors[residual] ? shapes[0] : OutputShape{{0}, "as there is no residual"};
  return {};
}

Status shapes_of_silu_mul_quant(const Call& call, OutputShapes& shapes) {
  constexpr std::size_t smooth = silu_mul_quant.slot_of("smooth");
  FUSEDOPS_TRY(shapes_of_gate(call, shapes));
  const Dims& shape = shapes[0].dims;
  if (shape.rank() == 0) {
    return refuse(call.op->name, "x and other have rank 0; expected rank 1 or more");
  }
  shapes[1] = scale_for(shape);
  if (!call.tensors[smooth]) return {};
  return check_shape(call.op->name, call.argument(smooth), {broadcast_extent(shape, 0)},
                     "the last extent of the result");
}

}  // namespace fusedops::ops
