// The norm's gradients on each vector target. The Python tests cover them at length on one.

#include <cmath>
#include <numeric>
#include <vector>

#include "cpu/norm_backward.h"
#include "harness/elements.h"
#include "ops/norm/norm.h"
#include "tests/support.h"

namespace fusedops::tests {
namespace {

using Values = std::vector<double>;

constexpr std::int64_t rows = 3;
constexpr std::int64_t row_width = 83;  // Whole blocks and a part, on every target.

/// `sum(y * dy)`, for x, weight, bias and z in that order.
double loss(const std::vector<Values>& in, const Values& dy, const LayerNormOptions& options) {
  double total = 0;
  for (std::int64_t first = 0; first < rows * row_width; first += row_width) {
    Values g(row_width);
    Values u(row_width);
    for (std::int64_t i = 0; i < row_width; ++i) {
      const double z = in[3][first + i];
      g[i] = (options.gate == Gate::silu ? z : 1) / (1 + std::exp(-z));
      u[i] = in[0][first + i] * (options.norm_before_gate ? 1 : g[i]);
    }
    const double mean = options.is_rms_norm ? 0 : std::reduce(u.begin(), u.end()) / row_width;
    for (double& value : u) value -= mean;
    const double variance = std::inner_product(u.begin(), u.end(), u.begin(), 0.0) / row_width;
    for (std::int64_t i = 0; i < row_width; ++i) {
      const double affine = u[i] / std::sqrt(variance + options.eps) * in[1][i] + in[2][i];
      total += affine * (options.norm_before_gate ? g[i] : 1) * dy[first + i];
    }
  }
  return total;
}

TEST_P(Contract, TheNormsGradientsMatchDifferences) {
  if (GetParam().cpu_target == 0) GTEST_SKIP() << "Only the CPU has this kernel";
  auto next = [seed = 0](const Dims& shape) mutable {
    Values values(shape.rank() == 1 ? row_width : rows * row_width);
    for (double& value : values) value = 2 * std::sin(++seed * 1.7);
    return Tensor(dtype(), values, shape);
  };
  Tensor x = next({rows, row_width});
  Tensor weight = next({row_width});
  Tensor bias = next({row_width});
  Tensor z = next({rows, row_width});
  Tensor dy = next({rows, row_width});
  for (const LayerNormOptions& options :
       {LayerNormOptions{},
        {.norm_before_gate = false, .is_rms_norm = true, .gate = Gate::sigmoid}}) {
    const LayerNormInputs in{x.view(), weight.view(), bias.view(), z.view()};
    std::vector<Tensor> found{x, Tensor::of_shape(DType::float32, {row_width}),
                              Tensor::of_shape(DType::float32, {row_width}), z};
    Tensor mean = Tensor::of_shape(DType::float32, {options.is_rms_norm ? 0 : rows});
    Tensor rstd = Tensor::of_shape(DType::float32, {rows});
    ASSERT_TRUE(succeeds(layer_norm_fwd(in, {found[0].view(), mean.view(), rstd.view()}, options)));
    const auto floats = [](Tensor& tensor) { return static_cast<float*>(tensor.view().data); };
    const core::Call call = ops::norm_call(in, {dy.view(), mean.view(), rstd.view()}, options);
    ASSERT_TRUE(succeeds(cpu::check_norm_backward(call)));
    cpu::run_norm_backward(
        call, {found[0].view().data, found[3].view().data, floats(found[1]), floats(found[2])},
        context());

    std::vector<Values> point{x.values(), weight.values(), bias.values(), z.values()};
    const Values seeds = dy.values();
    for (std::size_t input = 0; input < point.size(); ++input) {
      const Values gradient = found[input].values();
      for (std::size_t i = 0; i < gradient.size(); i += 3) {
        constexpr double step = 0x1p-16;
        point[input][i] += step;
        const double above = loss(point, seeds, options);
        point[input][i] -= 2 * step;
        const double exact = (above - loss(point, seeds, options)) / (2 * step);
        point[input][i] += step;
        ASSERT_NEAR(gradient[i], exact, harness::ulp(dtype(), exact) + 1e-5) << input << ", " << i;
      }
    }
  }
}

}  // namespace
}  // namespace fusedops::tests
