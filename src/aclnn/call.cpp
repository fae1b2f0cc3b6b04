#include "aclnn/call.h"

#include "core/acl_code.h"
#include "core/checks.h"
#include "core/layer_norm.h"
#include "core/shape.h"
#include "core/text.h"

namespace fusedops::aclnn {
namespace {

enum NormSlot : std::uint8_t { x, weight, bias, z, y, mean, rstd };
constexpr std::size_t binary_out = 2;

constexpr Signature binary_signature(core::BinaryOp op) {
  const core::BinaryNames names = core::names_of(op);
  return {names.op, 2, 3, {names.a, names.b, "out"}};
}

bool skips_columns(const TensorView& view) {
  return !core::is_empty(view.shape) && core::broadcast_stride(view, 0) > 1;
}

TensorView flattened(const TensorView& view) {
  if (view.shape.rank() == 1 || view.strides != contiguous_strides(view.shape)) return view;
  return {view.data, view.dtype, {core::element_count(view.shape).value_or(-1)}};
}

constexpr std::int64_t unknown_extent = -1;
constexpr std::int64_t unknown_rank = -2;

bool is_unknown(const std::optional<TensorView>& view) {
  return view && std::any_of(view->shape.begin(), view->shape.end(),
                             [](std::int64_t extent) { return extent < 0; });
}

Dims broadcast_unknown(const Dims& a, const Dims& b) {
  if (a == Dims{unknown_rank} || b == Dims{unknown_rank} ||
      std::max(a.rank(), b.rank()) > max_rank) {
    return {unknown_rank};
  }
  Dims shape = a.rank() > b.rank() ? a : b;
  for (std::size_t depth = 0; depth < shape.rank(); ++depth) {
    const std::int64_t first = core::broadcast_extent(a, depth);
    const std::int64_t second = core::broadcast_extent(b, depth);
    shape[shape.rank() - 1 - depth] =
        first == 1 || (first == unknown_extent && second != 1) ? second : first;
  }
  return shape;
}

}  // namespace

core::BinaryOp binary_op(Op op) {
  return op == Op::silu_mul ? core::BinaryOp::silu_mul : core::BinaryOp::mul_no_nan;
}

const Signature& signature_of(Op op) {
  static constexpr std::array<Signature, 3> signatures{
      binary_signature(core::BinaryOp::silu_mul),
      binary_signature(core::BinaryOp::mul_no_nan),
      {core::layer_norm_name,
       y,
       max_tensors,
       {"x", "weight", "bias", "z", "out", "mean", "rstd"},
       1U << bias | 1U << z},
  };
  return signatures[static_cast<std::size_t>(op)];
}

Status read_dtype(Op op, std::size_t slot, int code, DType& dtype) {
  for (const DType known : {DType::float32, DType::float16, DType::bfloat16}) {
    if (core::acl_code(known) != code) continue;
    dtype = known;
    return {};
  }
  const Signature& signature = signature_of(op);
  return core::refuse_dtype(signature.op, signature.names[slot], fmt::format("code {}", code));
}

Status read_gate(std::int64_t code, Gate& gate) {
  if (code != 0 && code != 1) {
    return core::refuse(core::layer_norm_name, "gate is {}; expected 0 for silu or 1 for sigmoid",
                        code);
  }
  gate = code == 0 ? Gate::silu : Gate::sigmoid;
  return {};
}

TensorView Call::binary_output() const {
  const TensorView out = at(binary_out);
  const auto is_one = [](const Dims& shape) {
    return shape.rank() <= max_rank &&
           std::all_of(shape.begin(), shape.end(), [](std::int64_t extent) { return extent == 1; });
  };
  const Dims a = at(0).shape;
  const Dims b = at(1).shape;
  if (!is_one(a) || !is_one(b) || !is_one(out.shape)) return out;
  return {out.data, out.dtype, a.rank() > b.rank() ? a : b};
}

LayerNormInputs Call::norm_inputs() const { return {at(x), at(weight), tensors[bias], tensors[z]}; }

LayerNormOutputs Call::norm_outputs() const {
  const TensorView means = flattened(at(mean));
  const TensorView rstds = flattened(at(rstd));
  if (options.is_rms_norm && means.shape == rstds.shape) return {at(y), std::nullopt, rstds};
  return {at(y), means, rstds};
}

Status check(const Call& call) {
  const bool is_norm = call.op == Op::layer_norm_fwd;
  FUSEDOPS_TRY(
      is_norm
          ? core::check_layer_norm(call.norm_inputs(), call.norm_outputs(), call.options)
          : core::check_binary(binary_op(call.op), call.at(0), call.at(1), call.binary_output()));
  const Signature& signature = signature_of(call.op);
  for (std::size_t slot = signature.inputs; slot < signature.tensors; ++slot) {
    const bool is_written = slot != mean || !call.options.is_rms_norm;
    if (call.tiling_sees_strides || !is_written || core::is_dense(call.at(slot))) continue;
    return core::refuse(signature.op,
                        "{} has shape {} and strides {}; expected a dense output through aclnn, or "
                        "the release of CANN 9.1 or later",
                        signature.names[slot], core::to_text(call.at(slot).shape),
                        core::to_text(call.at(slot).strides));
  }
  if (is_norm && skips_columns(call.at(y))) {
    return core::refuse(core::layer_norm_name,
                        "out has strides {}; expected a last stride of 1 through aclnn",
                        core::to_text(call.at(y).strides));
  }
  return {};
}

Status infer_shapes(const Call& call, std::array<Dims, max_tensors>& shapes) {
  const bool is_known = std::none_of(call.tensors.begin(), call.tensors.end(), is_unknown);
  if (call.op != Op::layer_norm_fwd) {
    if (is_known) {
      return core::check_binary_inputs(binary_op(call.op), call.at(0), call.at(1),
                                       shapes[binary_out]);
    }
    shapes[binary_out] = broadcast_unknown(call.at(0).shape, call.at(1).shape);
    return {};
  }
  std::int64_t groups = unknown_extent;
  if (is_known) {
    FUSEDOPS_TRY(core::check_layer_norm_inputs(call.norm_inputs(), call.options, groups));
  }
  shapes[y] = call.at(x).shape;
  shapes[mean] = {call.options.is_rms_norm ? 0 : groups};
  shapes[rstd] = {groups};
  return {};
}

bool needs_packing(const Call& call) {
  const auto is_out_of_reach = [&](const std::optional<TensorView>& input) {
    if (!input) return false;
    if (!call.tiling_sees_strides) return !core::is_dense(*input);
    return call.op == Op::layer_norm_fwd && skips_columns(*input);
  };
  return std::any_of(call.tensors.begin(), call.tensors.begin() + signature_of(call.op).inputs,
                     is_out_of_reach);
}

}  // namespace fusedops::aclnn
