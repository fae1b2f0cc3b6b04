// The operators that add a residual or quantise.

#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "harness/elements.h"
#include "harness/trial.h"
#include "tests/support.h"

namespace fusedops::tests {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;

TEST_P(Contract, RowLayouts) { expect_right(row_cases(has_float8())); }

TEST_P(Contract, AddingFirstChangesNoBit) {
  for (const std::int64_t n : {7, 128, 1000, 5120, 5700, 8192, 9216, 11000, 16384, 20011}) {
    for (const bool float32_weight : {false, true}) {
      const harness::Layout x{{n < 1000 ? 9 : 1, n}};
      harness::Case c = row_case("", {.float32_weight = float32_weight, .weight_offset = 1}, x, x);
      c.dtype = dtype();
      const harness::Trial trial(c, n);
      ASSERT_TRUE(succeeds(trial.run(context())));
      const ops::NormTensors fused = ops::norm_tensors(trial.call());
      Tensor y = Tensor::of_shape(dtype(), x.shape);
      ASSERT_TRUE(succeeds(layer_norm_fwd({*fused.sum, *fused.weight}, {y.view()},
                                          {.is_rms_norm = true, .weight_offset = 1}, context())));
      EXPECT_TRUE(bits_of(y.view()) == bits_of(*fused.y)) << n;
    }
  }
}

/// silu(32) is 32 in float32, so this quantises `y` as it is.
std::pair<std::vector<double>, double> quantise(DType dtype, const std::vector<double>& y, DType to,
                                                const Context& context) {
  Tensor x(dtype, {32});
  Tensor other(dtype, y);
  Tensor q = Tensor::of_shape(to, {std::ssize(y)});
  Tensor scale(DType::float32, {7});
  EXPECT_TRUE(
      succeeds(silu_mul_quant(x.view(), other.view(), {q.view(), scale.view()}, {}, context)));
  return {q.values(), scale.values()[0] / 32};
}

TEST_P(Contract, QuantisesToTheNearestValue) {
  const auto [q, scale] =
      quantise(dtype(), {-127, 0.4375, 0.5625, -1.4375, 100, 0}, DType::int8, context());
  EXPECT_THAT(q, ElementsAre(-127, 0, 1, -1, 100, 0));
  EXPECT_THAT(scale, DoubleNear(1, 1e-6));
}

TEST_P(Contract, ReachesEveryFloat8Value) {
  if (!has_float8()) {
    Tensor x(dtype(), {1});
    Tensor q(DType::float8_e4m3fn, {7});
    Tensor scale(DType::float32, {7});
    EXPECT_THAT(
        silu_mul_quant(x.view(), x.view(), {q.view(), scale.view()}, {}, context()).message(),
        HasSubstr("q has type float8_e4m3fn, which the 910B and A3 lack"));
    return;
  }
  std::vector<double> all;
  for (int code = 0; code < 256; ++code) {
    if (code % 128 != 127) all.push_back(harness::read_element(&code, DType::float8_e4m3fn, 0));
  }
  EXPECT_EQ(std::ranges::max(all), 448);
  EXPECT_EQ(all[1], 0x1p-9);
  EXPECT_EQ(quantise(dtype(), all, DType::float8_e4m3fn, context()).first, all);
}

TEST_P(Contract, AScaleShowsZerosAndFaults) {
  const auto [q, scale] = quantise(dtype(), {0, -0.0, 0}, DType::int8, context());
  EXPECT_THAT(q, ElementsAre(0, 0, 0));
  EXPECT_EQ(scale, 0);
  constexpr double infinity = std::numeric_limits<double>::infinity();
  for (const double fault : {infinity, -infinity, std::nan("")}) {
    for (const std::size_t at : {0, 9999, 19999}) {
      std::vector<double> y(20000, 1);
      y[at] = fault;
      EXPECT_THAT(quantise(dtype(), y, DType::int8, context()).second, IsNan()) << at;
    }
  }
}

TEST_P(Contract, AQuantisedNormTakesInputsOfAnySize) {
  if (dtype() == DType::float16) return;
  for (const double size : {0x1p-130, 0x1p100}) {
    Tensor x(dtype(), {3 * size, -4 * size, 0, 0});
    Tensor weight(dtype(), {1, 1, 1, 1});
    Tensor q = Tensor::of_shape(DType::int8, {4});
    Tensor scale(DType::float32, {7});
    ASSERT_TRUE(succeeds(rms_norm_quant({x.view(), weight.view()}, {q.view(), scale.view()}, {},
                                        {.eps = 0}, context())));
    EXPECT_THAT(q.values(), ElementsAre(95, -127, 0, 0));
    EXPECT_THAT(scale.values(), ElementsAre(DoubleNear(1.6 / 127, 1e-8)));
  }
}

TEST(RowRefusal, NamesItsCause) {
  Tensor x = Tensor::of_shape(DType::bfloat16, {2, 4});
  Tensor other = Tensor::of_shape(DType::bfloat16, {2, 4});
  Tensor row = Tensor::of_shape(DType::bfloat16, {4});
  Tensor q = Tensor::of_shape(DType::int8, {2, 4});
  Tensor scale = Tensor::of_shape(DType::float32, {2, 1});
  Tensor flat = Tensor::of_shape(DType::float32, {2});
  const Quantized out{q.view(), scale.view()};
  const std::vector<std::pair<Status, std::string>> refusals{
      {add_rms_norm(x.view(), row.view(), row.view(), x.view(), other.view()),
       "add_rms_norm: residual has shape [4]; expected [2, 4]"},
      {add_rms_norm(x.view(), other.view(), row.view(), x.view(), x.view()),
       "sum_out (shape [2, 4]"},
      {add_rms_norm(x.view(), other.view(), row.view(), x.view(), other.view(), {.eps = -1}),
       "eps is -1"},
      {silu_mul_quant(x.view(), x.view(), {other.view(), scale.view()}),
       "q has type bfloat16; expected float8_e4m3fn or int8"},
      {silu_mul_quant(x.view(), x.view(), {q.view(), flat.view()}),
       "scale has shape [2]; expected [2, 1]"},
      {silu_mul_quant(x.view(), x.view(), out, flat.view()), "smooth has shape [2]; expected [4]"},
      {rms_norm_quant({x.view(), row.view(), other.view()}, out), "sum_out is missing"},
      {rms_norm_quant({x.view(), row.view()}, out, other.view()), "as there is no residual"},
  };
  for (const auto& [status, words] : refusals) EXPECT_THAT(status.message(), HasSubstr(words));
  for (const Tensor* unwritten : {&x, &other, &q, &scale}) {
    EXPECT_THAT(unwritten->values(), testing::Each(7));
  }
}

}  // namespace
}  // namespace fusedops::tests
