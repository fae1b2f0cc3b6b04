// Seeded random shapes, strides and aliasing.

#include <rapidcheck.h>

#include <algorithm>
#include <numeric>

#include "core/shape.h"
#include "harness/elements.h"
#include "harness/trial.h"
#include "tests/support.h"

namespace fusedops::tests {
namespace {

using harness::Case;
using harness::Layout;
using harness::Op;

/// Mostly short axes with one long one, so that both rank and size vary widely.
Dims any_shape(std::int64_t least_rank) {
  std::vector<std::int64_t> shape(between(least_rank, one_in(4) ? max_rank : 3));
  std::int64_t size = 1;
  for (std::int64_t& extent : shape) size *= extent = between(1, 3);
  if (!shape.empty()) {
    const std::int64_t axis = one_in(2) ? std::ssize(shape) - 1 : between(0, std::ssize(shape) - 1);
    shape[axis] *= between(1, std::max<std::int64_t>(1, (one_in(8) ? 90'000 : 2000) / size));
  }
  return shape;
}

/// A slice of a permuted tensor, with steps.
Layout any_layout(const Dims& shape) {
  std::vector<std::size_t> order(shape.rank());
  std::iota(order.rbegin(), order.rend(), 0);
  for (std::int64_t i = one_in(3) ? std::ssize(order) - 1 : 0; i > 0; --i) {
    std::swap(order[i], order[between(0, i)]);
  }
  Layout layout{shape, shape, between(0, 9)};
  std::int64_t stride = one_in(5) ? between(2, 3) : 1;
  for (const std::size_t axis : order) {
    layout.strides[axis] = stride;
    stride = stride * shape[axis] + (one_in(3) ? between(1, 5) : 0);
  }
  return layout;
}

Dims any_shape_that_broadcasts_to(const Dims& shape) {
  const std::int64_t dropped = one_in(3) ? between(0, static_cast<std::int64_t>(shape.rank())) : 0;
  std::vector<std::int64_t> smaller(shape.begin() + dropped, shape.end());
  for (std::int64_t& extent : smaller) extent = one_in(4) ? 1 : extent;
  return smaller;
}

Case any_elementwise_case() {
  const Dims shape = any_shape(0);
  const Layout a = any_layout(any_shape_that_broadcasts_to(shape));
  const Layout b = any_layout(any_shape_that_broadcasts_to(shape));
  return {.op = one_in(2) ? Op::silu_mul : Op::mul_no_nan,
          .a = a,
          .b = b,
          .out = any_layout(core::broadcast(a.shape, b.shape).value_or(Dims{}))};
}

Case any_norm_case() {
  const Dims shape = any_shape(1);
  const std::int64_t n = harness::row_length(shape);
  return {.op = Op::layer_norm_fwd,
          .a = any_layout(shape),
          .b = one_in(4) ? std::nullopt : std::optional(any_layout(shape)),
          .out = any_layout(shape),
          .norm = {.options = {.group_size = n / std::gcd(n, between(1, 12)),
                               .norm_before_gate = one_in(2),
                               .is_rms_norm = one_in(2),
                               .gate = one_in(2) ? Gate::silu : Gate::sigmoid,
                               .weight_offset = static_cast<float>(between(0, 1))},
                   .bias = one_in(2),
                   .float32_weight = one_in(2),
                   .weight_stride = one_in(4) ? between(0, 3) : 1,
                   .stats_stride = between(1, 2)}};
}

Case any_case() { return one_in(2) ? any_elementwise_case() : any_norm_case(); }

TEST_P(Contract, AnyLayoutIsRight) {
  check_property([] {
    Case c = any_case();
    Layout& input = c.b && one_in(2) ? *c.b : c.a;
    if (one_in(3) && c.out && input.shape == c.out->shape) {  // In place.
      input.shared = true;
      c.out = input;
    }
    RC_ASSERT(judge(c, between(0, 1000)).failure == "");
  });
}

/// One row of `view`, broadcast to `shape`, as a dense tensor of its own.
Tensor copy_of_row(const ConstTensorView& view, const Dims& shape, std::int64_t index) {
  const harness::Row row(view, shape, index);
  std::vector<double> values(harness::row_length(shape));
  for (std::int64_t i = 0; i < std::ssize(values); ++i) values[i] = row[i];
  return {view.dtype, values};
}

TEST_P(Contract, ARowsBitsDependOnNothingElse) {
  check_property([] {
    Case c = any_case();
    c.dtype = dtype();
    const harness::Trial trial(c, between(0, 1000));
    RC_ASSERT(trial.run(context()).ok());
    const auto& [in, out] = trial.tensors();
    const Dims& shape = out.y.shape;
    const std::int64_t row = between(0, harness::row_count(shape) - 1);

    // The same row again: alone, dense, elsewhere in memory and on one thread.
    Context alone = context();
    alone.threads = 1;
    Tensor x = copy_of_row(in.x, shape, row);
    Tensor z = copy_of_row(in.z.value_or(in.x), shape, row);
    Tensor y = Tensor::of_shape(dtype(), x.view().shape);
    if (c.op == Op::layer_norm_fwd) {
      LayerNormInputs again{x.view(), in.weight, in.bias};
      if (in.z) again.z = z.view();
      RC_ASSERT(layer_norm_fwd(again, {y.view()}, c.norm.options, alone).ok());
    } else {
      const auto op = c.op == Op::silu_mul ? silu_mul : mul_no_nan;
      RC_ASSERT(op(x.view(), z.view(), y.view(), alone).ok());
    }
    RC_ASSERT(bits_of(y.view()) == bits_of(copy_of_row(out.y, shape, row).view()));
  });
}

}  // namespace
}  // namespace fusedops::tests
