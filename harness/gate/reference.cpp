#include <algorithm>
#include <numbers>

#include "harness/judge.h"
#include "ops/gate/gate.h"

namespace fusedops::harness {
namespace {

template <Gate function>
Comparison times_gate(DType dtype, double a, double b, double got,
                      const ops::GateOptions& /*options*/) {
  const Factor factor = gate_factor(function, a);
  double exact = factor.value * b;
  if (factor.may_be_zero && std::isinf(b) && std::isnan(got)) exact = got;  // 0 * inf
  double allowed = ulp(dtype, exact);
  if (dtype == DType::float32) allowed = std::max(allowed, 0x1p-21 * std::abs(exact));
  // Below 2^-126 floats are evenly spaced. A result there is rounded to that grid.
  // With sigmoid, it is the quotient other / (1 + exp(-x)).
  const double rounding = function == Gate::silu ? 0.5 * least_float : subnormal_error;
  if (dtype == DType::float32 && std::abs(exact) < tiny) allowed += rounding;
  if (std::abs(factor.value) < tiny) allowed += subnormal_error * std::abs(b);
  return Comparison{dtype, got, exact, allowed, factor.may_be_zero && std::isfinite(b)};
}

/// `gate * share * factor`, where the share is from 0 to 1. Only its distance from exact counts.
Comparison share_of(DType dtype, double gate, double share, double factor, double got) {
  const double exact = gate * share * factor;
  const bool is_tiny = std::abs(gate * share) < tiny;
  double allowed = ulp(dtype, exact) + 0x1p-20 * std::abs(gate * factor);
  if (is_tiny) allowed += subnormal_error * std::abs(factor);
  // Against an infinite factor, a share that may be 0 or not gives a NaN or an infinity.
  const bool is_open =
      std::isinf(factor) && std::isfinite(gate) && gate != 0 && (is_tiny || share < 0x1p-20);
  if (is_open && !std::isfinite(got)) return {dtype, 0, 0, 0};
  return {dtype, got, exact, allowed, is_tiny && std::isfinite(factor)};
}

Comparison times_gelu(DType dtype, double a, double b, double got,
                      const ops::GateOptions& options) {
  const double inner = std::sqrt(2 / std::numbers::pi) * (a + 0.044715 * a * a * a);
  const double share =
      options.is_tanh ? 1 / (1 + std::exp(-2 * inner)) : std::erfc(-a / std::numbers::sqrt2) / 2;
  return share_of(dtype, a, share, b, got);
}

Comparison clipped_product(DType dtype, double a, double b, double got,
                           const ops::GateOptions& options) {
  const double limit = options.clipped.limit;
  const double gate = a > limit ? limit : a;
  const double up = std::abs(b) > limit ? std::copysign(limit, b) : b;
  const double share = 1 / (1 + std::exp(-options.clipped.alpha * gate));
  return share_of(dtype, gate, share, up + options.clipped.bias, got);
}

Comparison masked_product(DType dtype, double a, double b, double got,
                          const ops::GateOptions& /*options*/) {
  return {dtype, got, b == 0 ? 0 : round_to(dtype, round_to(DType::float32, a * b)), 0};
}

auto formula_of(const core::Operator& op) {
  if (&op == &ops::silu_mul) return times_gate<Gate::silu>;
  if (&op == &ops::sigmoid_mul) return times_gate<Gate::sigmoid>;
  if (&op == &ops::gelu_mul) return times_gelu;
  if (&op == &ops::clipped_silu_mul) return clipped_product;
  if (&op == &ops::mul_no_nan) return masked_product;
  throw std::logic_error("the gate has no reference");
}

Verdict judge_gate(const core::Call& call, const core::Call& after) {
  const auto compare = formula_of(*call.op);
  const ops::GateOptions options = ops::gate_options(call);
  const ConstTensorView& y = after[2];
  return judge_rows(y.shape, [&](Judge& judge, std::int64_t row) {
    const Row in_a(call[0], y.shape, row);
    const Row in_b(call[1], y.shape, row);
    const Row out(y, y.shape, row);
    judge.signed_zeros = true;
    for (std::int64_t i = 0, n = row_length(y.shape); i < n; ++i) {
      judge.add(compare(y.dtype, in_a[i], in_b[i], out[i], options), "y", row, i);
    }
  });
}

void adjust(const Case& c, std::size_t slot, Distribution& values) {
  const bool has_mask = c.op == &ops::mul_no_nan;
  if (has_mask && slot == 1) values.zeros = 0.25;
  values.every = c.values == Values::every && slot == (has_mask ? 1U : 0U);
}

}  // namespace

constexpr Reference gate_reference{judge_gate, [](const core::Call& /*call*/) { return 0.0; },
                                   adjust,
                                   [](const Case& c, std::size_t /*slot*/) { return c.shape(); }};

}  // namespace fusedops::harness
