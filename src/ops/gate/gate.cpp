#include "ops/gate/gate.h"

#include <array>
#include <cmath>
#include <utility>

#include "core/call.h"
#include "core/shape.h"
#include "core/text.h"

namespace fusedops::ops {

using namespace core;

Status shapes_of_gate(const Call& call, OutputShapes& shapes) {
  const Argument a = call.argument(0);
  const Argument b = call.argument(1);
  const std::optional<Dims> both = broadcast(a.view.shape, b.view.shape);
  if (!both) {
    return refuse(call.op->name,
                  "{} has shape {} and {} has shape {}, which do not broadcast; expected extents "
                  "that are equal or 1, counting from the last axis",
                  a.name, to_text(a.view.shape), b.name, to_text(b.view.shape));
  }
  const std::optional<std::int64_t> count = element_count(*both);
  if (!count || *count > INT64_MAX / element_size(a.view.dtype)) {
    return refuse(call.op->name,
                  "{} and {} broadcast to {}, whose size overflows; expected fewer than 2^63 bytes",
                  a.name, b.name, to_text(*both));
  }
  shapes[0] = {*both, "the broadcast of the inputs' shapes"};
  return {};
}

Status shapes_of_clipped_gate(const Call& call, OutputShapes& shapes) {
  const auto [limit, alpha, bias] = gate_options(call).clipped;
  const std::string_view op = call.op->name;
  if (!(limit >= 0)) return refuse(op, "limit is {}; expected 0 or more", limit);
  for (const auto& [name, value] : {std::pair{"alpha", alpha}, std::pair{"bias", bias}}) {
    if (!std::isfinite(value)) {
      return refuse(op, "{} is {}; expected a finite float32 value", name, value);
    }
  }
  return shapes_of_gate(call, shapes);
}

GateOptions gate_options(const Call& call) {
  GateOptions options{};
  if (call.op == &gelu_mul) options.is_tanh = std::get<std::int64_t>(call.options[0]) != 0;
  if (call.op == &clipped_silu_mul) {
    const auto number = [&](std::size_t index) { return std::get<float>(call.options[index]); };
    options.clipped = {number(0), number(1), number(2)};
  }
  return options;
}

GateProblem fold_gate(const Call& call) {
  const ConstTensorView& a = call[0];
  const ConstTensorView& b = call[1];
  const ConstTensorView& y = call[2];
  const std::size_t rank = y.shape.rank();
  std::array<Loop<GateProblem::tensors>, max_rank> axes;
  for (std::size_t depth = 0; depth < rank; ++depth) {
    axes[depth] = {
        broadcast_extent(y.shape, depth),
        {broadcast_stride(y, depth), broadcast_stride(a, depth), broadcast_stride(b, depth)}};
    // An insertion sort by the output's stride: row-major axes arrive in order.
    for (std::size_t i = depth; i > 0 && axes[i].stride[0] < axes[i - 1].stride[0]; --i) {
      std::swap(axes[i], axes[i - 1]);
    }
  }
  GateProblem problem{
      call.op, y.dtype, const_cast<void*>(y.data), a.data, b.data, gate_options(call), {}};
  for (std::size_t depth = 0; depth < rank; ++depth) problem.loops.wrap(axes[depth]);
  return problem;
}

}  // namespace fusedops::ops
