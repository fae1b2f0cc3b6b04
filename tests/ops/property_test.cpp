// Seeded random shapes, strides and aliasing.

#include <rapidcheck.h>

#include <algorithm>
#include <deque>
#include <numeric>

#include "api/dispatch.h"
#include "core/shape.h"
#include "harness/elements.h"
#include "harness/trial.h"
#include "tests/support.h"

namespace fusedops::tests {
namespace {

using harness::Case;
using harness::Layout;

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
  Case c = gate_case("", a, b, any_layout(core::broadcast(a.shape, b.shape).value_or(Dims{})));
  const core::Operator& op = *all_gates()[between(0, std::ssize(all_gates()) - 1)];
  return as_gate(c, op, between(0, 1));
}

Case any_norm_case() {
  const Dims shape = any_shape(1);
  const std::int64_t n = harness::row_length(shape);
  const Layout x = any_layout(shape);
  const std::optional<Layout> z = one_in(4) ? std::nullopt : std::optional(any_layout(shape));
  const Layout out = any_layout(shape);
  return norm_case("",
                   {.options = {.group_size = n / std::gcd(n, between(1, 12)),
                                .norm_before_gate = one_in(2),
                                .is_rms_norm = one_in(2),
                                .gate = one_in(2) ? Gate::silu : Gate::sigmoid,
                                .weight_offset = static_cast<float>(between(0, 1))},
                    .bias = one_in(2),
                    .float32_weight = one_in(2),
                    .weight_stride = one_in(4) ? between(0, 3) : 1,
                    .stats_stride = between(1, 2)},
                   x, z, out);
}

Case any_row_case(bool has_float8) {
  const Dims shape = any_shape(1);
  Dims rows = shape;
  rows[shape.rank() - 1] = 1;
  const std::array ops{&ops::add_rms_norm, &ops::rms_norm_quant, &ops::silu_mul_quant};
  const RowCase how{.op = ops[between(0, 2)],
                    .residual = one_in(2),
                    .smooth = one_in(2),
                    .float32_weight = one_in(2),
                    .float32_smooth = one_in(2),
                    .float8 = has_float8 && one_in(2),
                    .weight_offset = static_cast<float>(between(0, 1)),
                    .weight_stride = one_in(4) ? between(0, 3) : 1};
  const std::array layouts{any_layout(shape), any_layout(shape), any_layout(shape),
                           any_layout(shape)};
  return row_case("", how, layouts[0], layouts[1], layouts[2], layouts[3], any_layout(rows));
}

Case any_case(bool has_float8) {
  if (one_in(3)) return any_row_case(has_float8);
  return one_in(2) ? any_elementwise_case() : any_norm_case();
}

TEST_P(Contract, AnyLayoutIsRight) {
  check_property([] {
    Case c = any_case(has_float8());
    std::optional<Layout>& input = c.tensors[one_in(2) ? 0 : c.op->inputs - 1];
    std::optional<Layout>& out = c.tensors[c.op->inputs];
    const auto slot = static_cast<unsigned>(&input - c.tensors.data());
    const bool may_be = (c.op->tensors[c.op->inputs].alias_slots >> slot & 1U) != 0;
    if (one_in(3) && may_be && input && out && input->shape == out->shape) {  // In place.
      input->shared = true;
      out = input;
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
    Case c = any_case(has_float8());
    c.dtype = dtype();
    const harness::Trial trial(c, between(0, 1000));
    RC_ASSERT(trial.run(context()).ok());
    const ConstTensorView out = result_view(trial.call());
    const std::int64_t row = between(0, harness::row_count(out.shape) - 1);

    // The same row again: alone, dense, elsewhere in memory and on one thread.
    Context alone = context();
    alone.threads = 1;
    core::Call again(*c.op);
    again.options = c.options;
    std::deque<Tensor> rows;
    for (std::size_t slot = 0; slot < c.op->inputs; ++slot) {
      if (!c.tensors[slot]) continue;
      again.tensors[slot] =
          rows.emplace_back(copy_of_row(trial.call()[slot], out.shape, row)).view();
    }
    core::OutputShapes shapes;
    RC_ASSERT(core::check_inputs(again, shapes).ok());
    for (std::size_t slot = c.op->inputs; slot < c.op->tensors.size(); ++slot) {
      if (c.op->tensors[slot].role == core::Role::statistic) continue;
      const Dims& shape = shapes[slot - c.op->inputs].dims;
      again.tensors[slot] = rows.emplace_back(Tensor::of_shape(again.type_for(slot), shape)).view();
    }
    RC_ASSERT(api::run(again, alone).ok());
    for (std::size_t slot = c.op->inputs; slot < c.op->tensors.size(); ++slot) {
      if (!again.tensors[slot] || core::is_empty(again[slot].shape)) continue;
      const ConstTensorView& first = trial.call()[slot];
      RC_ASSERT(bits_of(again[slot]) == bits_of(copy_of_row(first, first.shape, row).view()));
    }
  });
}

}  // namespace
}  // namespace fusedops::tests
