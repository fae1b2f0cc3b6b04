#include "core/binary.h"

#include <array>
#include <utility>

#include "core/checks.h"
#include "core/shape.h"
#include "core/text.h"

namespace fusedops::core {

Status check_binary_inputs(BinaryOp op, const ConstTensorView& a, const ConstTensorView& b,
                           Dims& shape) {
  const BinaryNames names = names_of(op);
  FUSEDOPS_TRY(check_view(names.op, {names.a, a}));
  FUSEDOPS_TRY(check_view(names.op, {names.b, b}));
  FUSEDOPS_TRY(check_same_dtype(names.op, {names.b, b}, {names.a, a}));

  const std::optional<Dims> both = broadcast(a.shape, b.shape);
  if (!both) {
    return refuse(names.op,
                  "{} has shape {} and {} has shape {}, which do not broadcast; expected extents "
                  "that are equal or 1, counting from the last axis",
                  names.a, to_text(a.shape), names.b, to_text(b.shape));
  }
  const std::optional<std::int64_t> count = element_count(*both);
  if (!count || *count > INT64_MAX / element_size(a.dtype)) {
    return refuse(names.op,
                  "{} and {} broadcast to {}, whose size overflows; expected fewer than 2^63 bytes",
                  names.a, names.b, to_text(*both));
  }
  shape = *both;
  return {};
}

Status check_binary(BinaryOp op, const ConstTensorView& a, const ConstTensorView& b,
                    const ConstTensorView& out) {
  const BinaryNames names = names_of(op);
  const Argument output{"out", out};
  Dims shape;
  FUSEDOPS_TRY(check_binary_inputs(op, a, b, shape));
  FUSEDOPS_TRY(check_view(names.op, output));
  FUSEDOPS_TRY(check_same_dtype(names.op, output, {names.a, a}));
  FUSEDOPS_TRY(check_shape(names.op, output, shape, "the broadcast of the inputs' shapes"));
  FUSEDOPS_TRY(check_writable(names.op, output));
  FUSEDOPS_TRY(check_apart_or_in_place(names.op, output, {names.a, a}));
  return check_apart_or_in_place(names.op, output, {names.b, b});
}

BinaryProblem fold_binary(BinaryOp op, const ConstTensorView& a, const ConstTensorView& b,
                          const TensorView& out) {
  const ConstTensorView y = out;
  const std::size_t rank = y.shape.rank();
  std::array<Loop<BinaryProblem::tensors>, max_rank> axes;
  for (std::size_t depth = 0; depth < rank; ++depth) {
    axes[depth] = {
        broadcast_extent(y.shape, depth),
        {broadcast_stride(y, depth), broadcast_stride(a, depth), broadcast_stride(b, depth)}};
    // An insertion sort by the output's stride: row-major axes arrive in order.
    for (std::size_t i = depth; i > 0 && axes[i].stride[0] < axes[i - 1].stride[0]; --i) {
      std::swap(axes[i], axes[i - 1]);
    }
  }
  BinaryProblem problem{op, out.dtype, out.data, a.data, b.data, {}};
  for (std::size_t depth = 0; depth < rank; ++depth) problem.loops.wrap(axes[depth]);
  return problem;
}

}  // namespace fusedops::core
