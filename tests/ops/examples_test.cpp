// The examples of docs/operators.md, with their results written out.

#include <gmock/gmock.h>

#include <cmath>

#include "harness/elements.h"
#include "tests/support.h"

namespace fusedops::tests {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::IsNan;
using testing::Pointwise;

constexpr double inf = HUGE_VAL;
const double nan = std::nan("");

MATCHER(IsPlusZero, "") { return arg == 0 && !std::signbit(arg); }
MATCHER(IsMinusZero, "") { return arg == 0 && std::signbit(arg); }

struct Normalised {
  std::vector<double> y, mean, rstd;
};

Normalised normalise(Tensor x, double weight_value, const LayerNormOptions& options,
                     std::int64_t groups, const Context& context) {
  const TensorView in = x.view();
  Tensor weight(in.dtype, std::vector<double>(harness::row_length(in.shape), weight_value));
  Tensor y = Tensor::of_shape(in.dtype, in.shape);
  Tensor mean = Tensor::of_shape(DType::float32, {options.is_rms_norm ? 0 : groups});
  Tensor rstd = Tensor::of_shape(DType::float32, {groups});
  EXPECT_TRUE(succeeds(
      layer_norm_fwd({in, weight.view()}, {y.view(), mean.view(), rstd.view()}, options, context)));
  return {y.values(), mean.values(), rstd.values()};
}

TEST_P(Contract, SiluOfSpecialValues) {
  Tensor x(dtype(), {inf, -inf, nan, 0.0, -0.0, -1000, 1024});
  Tensor one(dtype(), {1});
  ASSERT_TRUE(succeeds(silu_mul(x.view(), one.view(), x.view(), context())));
  EXPECT_THAT(x.values(),
              ElementsAre(inf, IsNan(), IsNan(), IsPlusZero(), IsMinusZero(), IsMinusZero(), 1024));
}

TEST_P(Contract, MulNoNanTable) {
  const double least = harness::ulp(dtype(), 0);
  Tensor x1(dtype(), {inf, nan, -inf, nan, -3, 0, 2, -inf, 3});
  Tensor x2(dtype(), {0.0, 0.0, -0.0, -0.0, 0.0, inf, nan, least, -2});
  ASSERT_TRUE(succeeds(mul_no_nan(x1.view(), x2.view(), x1.view(), context())));
  EXPECT_THAT(x1.values(), ElementsAre(IsPlusZero(), IsPlusZero(), IsPlusZero(), IsPlusZero(),
                                       IsPlusZero(), IsNan(), IsNan(), -inf, -6));
}

TEST_P(Contract, VarianceIsTakenAboutTheMean) {
  // The 16-bit types cannot hold 40001.
  const double base = dtype() == DType::float32 ? 40000 : 200;
  const Tensor x(dtype(), {base, base + 1, base + 2, base + 3});
  EXPECT_THAT(normalise(x, 1, {.eps = 1e-5}, 1, context()).y,
              Pointwise(DoubleNear(1e-5 + harness::ulp(dtype(), 1) / 2),
                        {-1.34164, -0.44721, 0.44721, 1.34164}));
}

TEST_P(Contract, AConstantGroupIsExactlyZero) {
  EXPECT_THAT(normalise({dtype(), {14, 14}}, 1, {.eps = 1e-5}, 1, context()).y, Each(0));
  EXPECT_THAT(normalise({dtype(), std::vector(4999, 1234.567)}, 1, {}, 1, context()).y, Each(0));
}

TEST_P(Contract, TheNormRoundsOnce) {
  const double exact = 1.5 * 4 / std::sqrt(12.5 + 1e-6);
  const double y = normalise({dtype(), {3, 4}}, 1.5, {.is_rms_norm = true}, 1, context()).y[1];
  EXPECT_NEAR(y, dtype() == DType::bfloat16 ? 1.6953125 : harness::round_to(dtype(), exact), 3e-7);
}

TEST_P(Contract, StatisticsAreIndexedByGroupThenRow) {
  const Tensor x(dtype(), {0, 2, 10, 14, 20, 28, 30, 46, 1, 1.5, 7, 8}, {2, 6});
  const Normalised result = normalise(x, 1, {.eps = 0, .group_size = 2}, 6, context());
  EXPECT_THAT(result.mean, ElementsAre(1, 38, 12, 1.25, 24, 7.5));
  EXPECT_THAT(result.rstd, Pointwise(DoubleNear(1e-6), {1.0, 0.125, 0.5, 4.0, 0.25, 2.0}));
}

TEST_P(Contract, ANanOrInfinitySpoilsOnlyItsGroup) {
  const Tensor x(dtype(), {1, 3, nan, 3, 5, 7, 1, inf, 2, 0});
  const auto near = [](double value) { return DoubleNear(value, 1e-5); };
  EXPECT_THAT(normalise(x, 1, {.group_size = 2}, 5, context()).y,
              ElementsAre(near(-1), near(1), IsNan(), IsNan(), near(-1), near(1), IsNan(), IsNan(),
                          near(1), near(-1)));
}

TEST_P(Contract, TheOutputMayBeTheWeight) {
  std::vector<double> values(60000);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(i % 11) - 4;
  Tensor x(dtype(), values);
  Tensor y(dtype(), values);
  const LayerNormOptions options{.group_size = 100};
  ASSERT_TRUE(succeeds(layer_norm_fwd({x.view(), y.view()}, {y.view()}, options, context())));
  EXPECT_EQ(judge_layer_norm({x.view(), x.view()}, {y.view()}, options).failure, "");
}

}  // namespace
}  // namespace fusedops::tests
