#include "ascend/aclnn/call.h"

#include "ascend/op_host/tiling.h"
#include "core/shape.h"
#include "core/text.h"
#include "ops/norm/norm.h"

namespace fusedops::aclnn {
namespace {

using ascend::needs_dense_copy;
using core::Family;

/// As in CANN's own elementwise operators, any shape of one element will do for a result of one.
void adapt_gate(Call& call) {
  const auto is_one = [&](std::size_t slot) { return core::element_count(call[slot].shape) == 1; };
  if (!is_one(0) || !is_one(1) || !is_one(2)) return;
  const std::size_t widest = call[0].shape.rank() > call[1].shape.rank() ? 0 : 1;
  call.tensors[2] = ConstTensorView{call[2].data, call[2].dtype, call[widest].shape};
}

/// As in the public aclnnLayerNormFwd, a dense statistic may have any rank, and RMSNorm may be
/// given a mean, which it leaves alone.
void adapt_norm(Call& call) {
  using ops::norm::mean;
  using ops::norm::rstd;
  if (call.op != &ops::layer_norm_fwd) return;
  for (const std::size_t slot : {mean, rstd}) {
    const ConstTensorView view = call[slot];
    if (view.shape.rank() == 1 || view.strides != contiguous_strides(view.shape)) continue;
    call.tensors[slot] =
        ConstTensorView{view.data, view.dtype, {core::element_count(view.shape).value_or(-1)}};
  }
  if (ops::norm_options(call).is_rms_norm && call[mean].shape == call[rstd].shape) {
    call.tensors[mean].reset();
  }
}

/// What the kernels can write where it is.
std::string strides_for(const core::Operator& op, std::size_t slot) {
  if (op.tensors[slot].role != core::Role::state) return "a last stride of 1";
  if (op.family == Family::delta_rule) return "a stride of 1 along K or V";
  return fmt::format("a stride of 1 along C, or along an S of at most {}", ascend::max_turned_rows);
}

constexpr std::int64_t unknown_extent = -1;
constexpr std::int64_t unknown_rank = -2;

bool is_unknown(const std::optional<ConstTensorView>& view) {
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

void infer_unknown_norm(const Call& call, core::OutputShapes& shapes) {
  const bool is_gate = call.op == &ops::silu_mul_quant;
  const Dims y = is_gate ? broadcast_unknown(call[0].shape, call[1].shape) : call[0].shape;
  shapes[0].dims = shapes[1].dims = y;
  if (call.op == &ops::layer_norm_fwd) {
    shapes[1].dims = {ops::norm_options(call).is_rms_norm ? 0 : unknown_extent};
    shapes[2].dims = {unknown_extent};
  } else if (call.op != &ops::add_rms_norm) {
    if (y != Dims{unknown_rank} && y.rank() - 1 < max_rank) shapes[1].dims[y.rank() - 1] = 1;
    shapes[2].dims = ops::norm_tensors(call).residual != nullptr ? y : Dims{0};
  }
}

}  // namespace

Status read_dtype(Call& call, std::size_t slot, int code) {
  const std::optional<DType> dtype = core::from_acl_code(code);
  if (!dtype) return core::refuse_type(call, slot, fmt::format("code {}", code));
  call.tensors[slot].emplace().dtype = *dtype;
  return {};
}

Call as_contract(const Call& call) {
  Call adapted = call;
  switch (call.op->family) {
    case Family::gate: adapt_gate(adapted); break;
    case Family::norm: adapt_norm(adapted); break;
    case Family::conv:
    case Family::delta_rule: break;
  }
  return adapted;
}

Status check(const Call& given, bool tiling_sees_strides) {
  const Call call = as_contract(given);
  FUSEDOPS_TRY(core::check(call));
  for (std::size_t slot = 0; slot < call.op->tensors.size(); ++slot) {
    if (!call.tensors[slot] || !call.op->tensors[slot].is_written()) continue;
    const auto [name, view] = call.argument(slot);
    if (!tiling_sees_strides && !core::is_dense(view)) {
      return core::refuse(call.op->name,
                          "{} has shape {} and strides {}; expected a dense tensor through aclnn, "
                          "or the release of CANN 9.1 or later",
                          name, core::to_text(view.shape), core::to_text(view.strides));
    }
    if (needs_dense_copy(call, slot)) {
      return core::refuse(call.op->name, "{} has strides {}; expected {} through aclnn", name,
                          core::to_text(view.strides), strides_for(*call.op, slot));
    }
  }
  return {};
}

bool needs_packing(const Call& call, bool tiling_sees_strides) {
  for (std::size_t slot = 0; slot < call.op->inputs; ++slot) {
    if (!call.tensors[slot] || call.op->tensors[slot].is_written()) continue;
    if (tiling_sees_strides ? needs_dense_copy(call, slot) : !core::is_dense(call[slot])) {
      return true;
    }
  }
  return false;
}

Status infer_shapes(const Call& call, core::OutputShapes& shapes) {
  if (std::none_of(call.tensors.begin(), call.tensors.end(), is_unknown)) {
    return core::check_inputs(call, shapes);
  }
  switch (call.op->family) {
    case Family::gate: shapes[0].dims = broadcast_unknown(call[0].shape, call[1].shape); break;
    case Family::norm: infer_unknown_norm(call, shapes); break;
    case Family::conv: shapes[0].dims = call[ops::conv::x].shape; break;
    case Family::delta_rule: shapes[0].dims = call[ops::delta_rule::v].shape; break;
  }
  return {};
}

}  // namespace fusedops::aclnn
