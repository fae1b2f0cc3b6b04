// Sweeps of the inputs' whole range, and sums that are hard to add.

#include <bit>
#include <cmath>

#include "harness/elements.h"
#include "tests/support.h"

namespace fusedops::tests {
namespace {

/// All 65,536 values of a 16-bit type, or a million spread over all of float32's bit patterns.
std::vector<double> sweep(DType dtype) {
  const bool all = element_size(dtype) == 2;
  std::vector<double> values;
  for (std::uint64_t bits = 0; bits < (all ? 1ULL << 16U : 1ULL << 32U); bits += all ? 1 : 4093) {
    values.push_back(harness::read_element(&bits, dtype, 0));
  }
  return values;
}

Dims shape_of(const std::vector<double>& values) { return {std::ssize(values)}; }

TEST_P(Contract, EveryValueThroughSiluMulAndSigmoidMul) {
  const std::vector<double> values = sweep(dtype());
  Tensor x(dtype(), values);
  Tensor y = Tensor::of_shape(dtype(), shape_of(values));
  for (const double factor : {1.0, -1.9921875, 0.7109375, 1.5e-5, 60000.0}) {
    Tensor other(dtype(), {factor});
    ASSERT_TRUE(succeeds(silu_mul(x.view(), other.view(), y.view(), context())));
    EXPECT_EQ(judge_gate(ops::silu_mul, x.view(), other.view(), y.view()).failure, "");
    ASSERT_TRUE(succeeds(sigmoid_mul(x.view(), other.view(), y.view(), context())));
    EXPECT_EQ(judge_gate(ops::sigmoid_mul, x.view(), other.view(), y.view()).failure, "");
  }
}

TEST_P(Contract, EveryValueThroughGeluMulAndClippedSiluMul) {
  const std::vector<double> values = sweep(dtype());
  Tensor all(dtype(), values);
  Tensor one(dtype(), {-1.9921875});
  Tensor y = Tensor::of_shape(dtype(), shape_of(values));
  const auto expect_as = [&](core::Call call, const decltype(call.options)& options,
                             const Status& status) {
    call.options = options;
    ASSERT_TRUE(succeeds(status));
    EXPECT_EQ(harness::gate_reference.judge(call, call).failure, "");
  };
  for (const auto form : {GeluApproximation::none, GeluApproximation::tanh}) {
    expect_as(core::Call(ops::gelu_mul, {all.view(), one.view(), y.view()}),
              {static_cast<std::int64_t>(form)},
              gelu_mul(all.view(), one.view(), y.view(), form, context()));
  }
  for (const auto& [x, other, limit] : {std::tuple{all.view(), one.view(), HUGE_VALF},
                                        {all.view(), one.view(), 7},
                                        {one.view(), all.view(), 7}}) {
    expect_as(core::Call(ops::clipped_silu_mul, {x, other, y.view()}), {limit, 1.702F, 1.0F},
              clipped_silu_mul(x, other, y.view(), {limit, 1.702F, 1}, context()));
  }
}

TEST_P(Contract, EveryValueThroughMulNoNan) {
  const std::vector<double> values = sweep(dtype());
  Tensor x(dtype(), values);
  Tensor y = Tensor::of_shape(dtype(), shape_of(values));
  // 1.5 makes ties, and 2^-9 subnormal results.
  for (const double factor : {1.0, 1.5, -1.337, 0x1.8p-9, 0.0, HUGE_VAL}) {
    Tensor other(dtype(), {factor});
    ASSERT_TRUE(succeeds(mul_no_nan(other.view(), x.view(), y.view(), context())));
    EXPECT_EQ(judge_gate(ops::mul_no_nan, other.view(), x.view(), y.view()).failure, "");
  }
}

TEST_P(Contract, EveryValueThroughTheNormsGates) {
  std::vector<double> values = sweep(dtype());
  const std::size_t step = values.size() / 65536;
  for (std::size_t i = 0; i < 65536; ++i) values[i] = values[i * step];
  values.resize(65536);
  // In groups of one, a NaN hides no other value. Groups of 64 fill whole vectors.
  for (const std::int64_t width : {1, 64}) {
    const Dims shape{65536 / width, width};
    Tensor z(dtype(), values, shape);
    Tensor x(dtype(), std::vector<double>(values.size(), 0.75), shape);
    Tensor weight(dtype(), std::vector<double>(width, 0.625));
    Tensor y = Tensor::of_shape(dtype(), shape);
    Tensor rstd = Tensor::of_shape(DType::float32, {shape[0]});
    const LayerNormInputs in{x.view(), weight.view(), {}, z.view()};
    const LayerNormOutputs out{y.view(), {}, rstd.view()};
    for (const Gate gate : {Gate::silu, Gate::sigmoid}) {
      for (const bool last : {true, false}) {
        const LayerNormOptions options{.norm_before_gate = last, .is_rms_norm = true, .gate = gate};
        ASSERT_TRUE(succeeds(layer_norm_fwd(in, out, options, context())));
        EXPECT_EQ(judge_layer_norm(in, out, options).failure, "");
      }
    }
  }
}

TEST_P(Contract, SumsStayAccurateWhereFloat32WouldDropEveryTerm) {
  constexpr std::int64_t n = 1 << 20;
  // After the leading ones, each term is just under half a ULP of a running float32 sum.
  for (const auto& [rms, small] : {std::pair{true, 0x1.fp-13}, std::pair{false, 0x1.fp-25}}) {
    std::vector<double> values(n, small * 1024);
    std::fill_n(values.begin(), 64, 1024);
    Tensor x(dtype(), values);
    Tensor y = Tensor::of_shape(dtype(), {n});
    Tensor mean = Tensor::of_shape(DType::float32, {rms ? 0 : 1});
    Tensor rstd = Tensor::of_shape(DType::float32, {1});
    const LayerNormInputs in{x.view(), x.view()};
    const LayerNormOutputs out{y.view(), mean.view(), rstd.view()};
    ASSERT_TRUE(succeeds(layer_norm_fwd(in, out, {.is_rms_norm = rms}, context())));
    EXPECT_EQ(judge_layer_norm(in, out, {.is_rms_norm = rms}).failure, "");
  }
}

TEST_P(Contract, AFloat32NanInTheWeightStaysANan) {
  const auto nan = std::bit_cast<float>(0x7FFFFFFFU);  // Rounding up would make this -0.
  const std::vector<float> weight{1, nan};
  Tensor x(dtype(), {3, 4});
  Tensor y = Tensor::of_shape(dtype(), {2});
  ASSERT_TRUE(succeeds(
      layer_norm_fwd({x.view(), {weight.data(), DType::float32, {2}}}, {y.view()}, {}, context())));
  EXPECT_NEAR(y.values()[0], -1, 1e-5);
  EXPECT_TRUE(std::isnan(y.values()[1]));
}

}  // namespace
}  // namespace fusedops::tests
