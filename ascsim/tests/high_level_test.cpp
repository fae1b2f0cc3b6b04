// The high-level calls that compute: against libm, and the worked values on CANN's pages.

#include <cmath>
#include <limits>
#include <numeric>

#include "support.h"

namespace {

using namespace kit;

constexpr SinConfig any_angle{SinAlgo::RADIAN_REDUCTION};
constexpr FmodConfig exactly{FmodAlgo::ITERATION_COMPENSATION};
constexpr float infinity = std::numeric_limits<float>::infinity();

// Both signs of sizes from 1e-12 up to `most`, and the special values.
Floats sweep(double most) {
  Floats values{0, 1, -1, std::nanf("")};
  for (int i = 0; i < 400; ++i) {
    const double size =
        i < 200 ? std::min(most, 12.0) * i / 200 : 1e-12 * std::pow(most * 1e12, (i - 200) / 199.0);
    values.insert(values.end(), {static_cast<float>(size), static_cast<float>(-size)});
  }
  if (most > 1e30) values.insert(values.end(), {infinity, -infinity});
  return values;
}

// Within 8 ULP, or flushed to zero.
void expect_close(float actual, double exact) {
  const auto expected = static_cast<float>(exact);
  if (std::isnan(expected) || std::isinf(expected)) {
    ASSERT_THAT(actual, testing::NanSensitiveFloatEq(expected));
  } else {
    ASSERT_NEAR(actual, exact, 8 * 0x1p-24 * std::abs(exact) + 0x1p-125);
  }
}

template <typename Call>
void expect_function(const char* name, Call call, double (*exact)(double), double most) {
  const Floats values = sweep(most);
  const Floats results = result_of<float>(
      values.size(), [&](auto dst, auto src) { call(dst, src, values.size()); }, values);
  for (std::size_t i = 0; i < values.size() && !testing::Test::HasFailure(); ++i) {
    SCOPED_TRACE(testing::Message() << name << " of " << values[i]);
    expect_close(results[i], exact(values[i]));
  }
}

#define EXPECT_FUNCTION(Name, exact, most) \
  expect_function(#Name, [](auto... all) { Name(all...); }, exact, most)

ARCH_TEST(Math, FollowsLibm) {
  EXPECT_FUNCTION(Sin, std::sin, 65504);
  EXPECT_FUNCTION(Cos, std::cos, 65504);
  EXPECT_FUNCTION(Tan, std::tan, 65504);
  EXPECT_FUNCTION(Asin, std::asin, 1);
  EXPECT_FUNCTION(Acos, std::acos, 1);
  EXPECT_FUNCTION(Atan, std::atan, 1e38);
  EXPECT_FUNCTION(Sinh, std::sinh, 89);
  EXPECT_FUNCTION(Cosh, std::cosh, 89);
  EXPECT_FUNCTION(Tanh, std::tanh, 1e38);
  EXPECT_FUNCTION(Asinh, std::asinh, 1e38);
  EXPECT_FUNCTION(Acosh, std::acosh, 1e38);
  EXPECT_FUNCTION(Atanh, std::atanh, 1);
  EXPECT_FUNCTION(Erf, std::erf, 1e38);
  EXPECT_FUNCTION(Erfc, std::erfc, 1e38);
  EXPECT_FUNCTION(Log2, std::log2, 1e38);
  EXPECT_FUNCTION(Log10, std::log10, 1e38);
  EXPECT_FUNCTION(Floor, std::floor, 1e38);
  EXPECT_FUNCTION(Ceil, std::ceil, 1e38);
  EXPECT_FUNCTION(Round, std::nearbyint, 1e38);
  expect_function("Sin", [](auto... all) { Sin<float, false, any_angle>(all...); }, std::sin, 1e38);
}

template <typename Call>
void expect_function_of_two(Call call, double (*exact)(double, double)) {
  const Floats edges{0,  1,     -1,     2,        -3,        0.3F,         -7.7F,
                     41, 3e30F, 1e-20F, infinity, -infinity, std::nanf("")};
  Floats a;
  Floats b;
  for (const float x : edges) {
    a.insert(a.end(), edges.size(), x);
    b.insert(b.end(), edges.begin(), edges.end());
  }
  const Floats results =
      result_of<float>(a.size(), [&](auto... tensors) { call(tensors..., a.size()); }, a, b);
  for (std::size_t i = 0; i < a.size(); ++i) {
    SCOPED_TRACE(testing::Message() << a[i] << " and " << b[i]);
    expect_close(results[i], exact(a[i], b[i]));
  }
}

ARCH_TEST(Math, OfTwoFollowsLibm) {
  expect_function_of_two([](auto... all) { Power(all...); }, std::pow);
  expect_function_of_two([](auto... all) { Fmod<float, false, exactly>(all...); }, std::fmod);
#if __NPU_ARCH__ == 3510
  expect_function_of_two([](auto... all) { Hypot(all...); }, std::hypot);
#endif
}

ARCH_TEST(Math, GivesTheValuesOnCannsPages) {
  const std::vector bases{2, 3, 4, 5, 6, 7, 8, 9};
  const std::vector exponents{4, 3, 2, 1, 4, 3, 2, 1};
  EXPECT_THAT(result_of<int32_t>(
                  8, [](auto... t) { Power(t..., 8); }, bases, exponents),
              ElementsAre(16, 27, 16, 5, 1296, 343, 64, 9));
  EXPECT_THAT(result_of<int32_t>(
                  4, [](auto dst, auto src) { Power(dst, 2, src, 4); }, exponents),
              ElementsAre(16, 8, 4, 2));
  EXPECT_THAT(result_of<float>(
                  3, [](auto... t) { Erf(t..., 3); }, Floats{2.015634F, -0.2151161F, 2.5F}),
              are_near({0.99563545F, -0.23903976F, 0.9995931F}, 2e-7F));
  EXPECT_THAT(result_of<float>(
                  2, [](auto... t) { Frac(t..., 2); }, Floats{-258.41888F, 5592.625F}),
              ElementsAre(-0.41888428F, 0.625F));
  EXPECT_THAT(result_of<float>(
                  2, [](auto... t) { Fmod(t..., 2); }, Floats{2, -3}, Floats{1.5, 1.1F}),
              are_near({0.5, -0.8F}, 1e-7F));
  // The page's are those of steps in half.
  const std::vector<half> gelu = result_of<half>(
      3, [](auto... t) { Gelu(t..., 3); }, std::vector<half>{-2.56, -1.241, -0.582});
  EXPECT_THAT(Floats(gelu.begin(), gelu.end()),
              are_near({-0.01295471F, -0.13342285F, -0.16320801F}, 2e-4F));
}

ARCH_TEST(Math, TakesScalarsWhereCannDoes) {
  const Floats x{-2, 0, 3};
  const auto swish = [](float value, float beta) { return value / (1 + std::exp(-beta * value)); };
  EXPECT_THAT(result_of<float>(3, [](auto... t) { Sign(t..., 3); }, x), ElementsAre(-1, 0, 1));
  EXPECT_THAT(
      result_of<float>(3, [](auto... t) { ClampMax(t..., 1.0F, 3); }, x), ElementsAre(-2, 0, 1));
  EXPECT_THAT(result_of<float>(
                  1, [](auto... t) { Swish(t..., 1, 0.5F); }, x),
              are_near({swish(-2, 0.5)}, 1e-6F));
  EXPECT_THAT(result_of<float>(
                  1, [](auto... t) { SwiGLU(t..., 2.0F, 1); }, x, Floats{0.5}),
              are_near({-2 * swish(0.5, 2)}, 1e-6F));
  EXPECT_THAT(result_of<int8_t>(
                  3, [](auto... t) { AscendQuant(t..., 50.0F, 1.5F, 3); }, x),
              ElementsAre(-98, 2, 127));
  EXPECT_THAT(result_of<int32_t>(3, [](auto dst) { ArithProgression(dst, 7, -3, 3); }),
              ElementsAre(7, 4, 1));
#if __NPU_ARCH__ == 3510
  const Floats odd{1, infinity, std::nanf("")};
  EXPECT_THAT(result_of<bool>(
                  3, [](auto... t) { IsFinite(t..., 3); }, odd),
              ElementsAre(true, false, false));
  EXPECT_THAT(result_of<float>(3, [](auto... t) { IsNan(t..., 3); }, odd), ElementsAre(0, 0, 1));
  EXPECT_THAT(result_of<float>(
                  2, [](auto dst, auto src, auto keep) { Where(dst, src, 9, keep, 2); }, x,
                  std::vector{true, false}),
              ElementsAre(-2, 9));
  EXPECT_THAT(
      result_of<float>(3, [](auto... t) { Clamp(t..., -1, 2, 3); }, x), ElementsAre(-1, 0, 2));
#endif
}

ARCH_TEST(HighLevel, IsCheckedLikeABasicCall) {
  const Gm<float> x(8);
  expect_twins(Kind::race, [&](bool mended) {
    OTHER(DataCopy(slot<float>(1), x.at(), 8));
    if (mended) sync<HardEvent::MTE2_V>();
    FAULTY(Erf(slot<float>(0), slot<float>(1), slot<uint8_t>(2), 8));
  });
  expect_twins(Kind::never_written, [](bool mended) {
    Tanh(slot<float>(0), slot_of(1, Floats(8)), slot<uint8_t>(2), 9);
    sync<HardEvent::V_S>();
    std::ignore = FAULTY(slot<float>(0).GetValue(mended ? 7 : 8));
  });
  if (!is_2201) return;
  expect_twins(Kind::never_written, [](bool mended) {
    const LocalTensor<float> kept = slot_of(2, Floats(8));
    Tanh(slot<float>(0), slot_of(1, Floats(8)), slot<uint8_t>(mended ? 3 : 2), 8);
    sync<HardEvent::V_S>();
    std::ignore = FAULTY(kept.GetValue(0));
  });
}

ARCH_TEST(HighLevel, TakesTheTimeOfItsSteps) {
  const auto time = [](const std::function<void()>& kernel) {
    return run(kernel, 1, {.timing = true}).timing.value_or(ascsim::Timing{}).vec_us;
  };
  const double exp = time([] { Exp(slot<float>(0), slot<float>(1), 2048); });
  const double log = time([] { Log(slot<float>(0), slot<float>(1), 2048); });
  const double gelu = time([] { Gelu(slot<float>(0), slot<float>(1), slot<uint8_t>(2), 2048); });
  EXPECT_NEAR(log, exp, 0.5 * exp);
  EXPECT_GT(gelu, 2.5 * exp);
}

// The first two are on CANN's pages.
ARCH_TEST(Patterns, ReduceRowsOrColumns) {
  using Pattern::Reduce::AR, Pattern::Reduce::RA;
  const Floats x{0, 4, 2, 0, -1, 2, -1, 7, 0, 1, -9, 2, 2, 2, 8, 3};
  static constexpr std::array<uint32_t, 2> shape{2, 8};
  EXPECT_THAT(result_of<float>(
                  2, [](auto... t) { ReduceSum<float, AR, true>(t..., shape.data(), true); }, x),
              ElementsAre(13, 9));
  EXPECT_THAT(
      result_of<float>(
          2, [](auto... t) { Sum(t..., {2, 8, 3}); }, Floats{1, 2, 3, 9, 9, 9, 9, 9, 4, 5, 6}),
      ElementsAre(6, 15));
  EXPECT_THAT(result_of<float>(
                  3, [](auto... t) { ReduceMin<float, RA>(t..., shape.data(), true); }, x),
              ElementsAre(0, 1, -9));
  EXPECT_THAT(result_of<float>(
                  2, [](auto... t) { ReduceMean<float, AR>(t..., shape.data(), true); }, x),
              ElementsAre(13 / 8.0, 9 / 8.0));
  EXPECT_THAT(result_of<float>(
                  3, [](auto... t) { ReduceProd<float, RA>(t..., shape.data(), true); }, x),
              ElementsAre(0, 4, -18));
}

Floats logits() {
  return {-100, -80, -60, -50, -30, -20, -15, -10, -9, -8, -7, -6, -5, -4, -3, -2};
}

ARCH_TEST(Softmax, GivesTheValuesOnCannsPage) {
  const auto kernel = [](auto dst, auto src) {
    SoftMax(dst, slot<float>(3), slot<float>(4), src, SoftMaxTiling{}, {2, 8, 2, 8});
    EXPECT_THAT(read(slot<float>(3), 8), testing::Each(testing::FloatEq(1.0067834F)));
    EXPECT_EQ(read(slot<float>(4), 16).back(), -2);
  };
  const Floats result = result_of<float>(16, kernel, logits());
  EXPECT_THAT((Floats{result[6], result[7], result[15]}),
              are_near({0.00669255F, 0.99326235F, 0.6323327F}, 2e-7F));
}

ARCH_TEST(Softmax, ByTilesAgreesWithTheWhole) {
  const auto whole = [](auto dst, auto src) { SoftMax(dst, src, SoftMaxTiling{}, {1, 16, 1, 16}); };
  const auto by_tiles = [](auto dst, auto src) {
    const LocalTensor<float> sum = slot<float>(3);
    const LocalTensor<float> max = slot<float>(4);
    SoftmaxFlashV2<float, false>(dst, sum, max, src, slot<float>(5), sum, max, SoftMaxTiling{},
                                 {1, 8, 1, 8});
    SoftmaxFlashV2<float, true>(dst, sum, max, src[8], slot<float>(5), sum, max, SoftMaxTiling{},
                                {1, 8, 1, 8});
    EXPECT_FLOAT_EQ(read(slot<float>(5), 1)[0], std::exp(-8.0F));
    SimpleSoftMax(dst, sum, max, src, SoftMaxTiling{}, {1, 16, 1, 16});
  };
  EXPECT_THAT(result_of<float>(16, by_tiles, logits()),
              are_near(result_of<float>(16, whole, logits()), 1e-7F));
}

ARCH_TEST(Softmax, TakesItsShapeFromTheTensorAndCoversThePadding) {
  const auto kernel = [](auto dst, auto src) {
    const std::array<uint32_t, 2> padded{2, 8};
    const std::array<uint32_t, 2> original{2, 1};
    src.SetShapeInfo({2, padded.data(), 2, original.data(), DataFormat::ND});
    SoftMax(dst, src, SoftMaxTiling{});
  };
  const Floats result = result_of<float>(16, kernel, logits());
  EXPECT_THAT((Floats{result[0], result[8], result[9]}), are_near({1, 1, std::exp(1.0F)}, 1e-6F));
  expect_twins(Kind::bad_parameter, [](bool mended) {
    const SoftMaxShapeInfo shape = mended ? SoftMaxShapeInfo{1, 8, 1, 8} : SoftMaxShapeInfo{};
    FAULTY(SoftMax(slot<float>(0), slot<float>(1), slot<uint8_t>(2), SoftMaxTiling{}, shape));
  });
}

ARCH_TEST(Contracts, OnlySomeCallsMayWorkInPlace) {
  run_clean([] { Gelu(slot<float>(0), slot<float>(0), slot<uint8_t>(1), 8); });
  expect_twins(Kind::overlap, [](bool mended) {
    const std::array<uint32_t, 2> to{8, 8};
    const std::array<uint32_t, 2> from{8, 1};
    FAULTY((Broadcast<float, 2, 1>(slot<float>(mended ? 1 : 0), slot<float>(0), to.data(),
                                   from.data(), slot<uint8_t>(2))));
  });
}

ARCH_TEST(Contracts, BroadcastKeepsTheOtherAxis) {
  expect_twins(Kind::bad_parameter, [](bool mended) {
    const std::array<uint32_t, 2> to{8, 8};
    const std::array<uint32_t, 2> from{mended ? 1U : 8U, mended ? 8U : 1U};
    FAULTY((Broadcast<float, 2, 0>(slot<float>(1), slot<float>(0), to.data(), from.data(),
                                   slot<uint8_t>(2))));
  });
}

#if __NPU_ARCH__ == 2201
ARCH_TEST(Contracts, AWorkspaceIsNoOperand) {
  expect_twins(Kind::overlap, [](bool mended) {
    FAULTY(Sin(slot<float>(0), slot<float>(1), slot<uint8_t>(mended ? 2 : 0), 8));
  });
}

ARCH_TEST(Contracts, ACallOfOneStepLeavesTheBarrierToItsCaller) {
  expect_twins(Kind::race, [](bool mended) {
    OTHER(Log(slot<float>(0), slot<float>(1), 8));
    if (mended) PipeBarrier<PIPE_V>();
    FAULTY(Abs(slot<float>(2), slot<float>(0), 8));
  });
}
#else
ARCH_TEST(TopK, TellsLargeIntegersApart) {
  std::vector<int64_t> values(32, (1LL << 60) + 1);
  values[5] += 1;
  const auto kernel = [](auto dst, auto src) {
    TopK<int64_t>(dst, slot<int32_t>(3), src, {}, {}, 1, {}, {1, 32, 32});
  };
  EXPECT_THAT(result_of<int64_t>(1, kernel, values), ElementsAre(values[5]));
}
#endif

ARCH_TEST(Softmax, HasTheGradientOnCannsPage) {
  const auto gradient = [](bool is_front) {
    const auto call = [=](auto... t) {
      SoftmaxGrad(t..., SoftMaxTiling{}, is_front, {2, 8, 2, 8});
    };
    return result_of<float>(16, call, logits(), Floats(16, 2));
  };
  EXPECT_THAT(gradient(false), ElementsAre(1260, 1300, 1340, 1360, 1400, 1420, 1430, 1440, 158, 160,
                                           162, 164, 166, 168, 170, 172));
  EXPECT_EQ(gradient(true)[7], -730);
  EXPECT_EQ(gradient(true)[8], -88);
}

constexpr CumSumConfig downwards{false, false, false};

ARCH_TEST(CumSum, RunsAlongRowsOrDownColumns) {
  const Floats x{0, 1, 2, 0, 0, 0, 0, 0, 3, 4, 5, 0, 0, 0, 0, 1};
  const auto along = [](auto dst, auto src) {
    CumSum(dst, slot<float>(3), src, {2, 8});
    EXPECT_THAT(read(slot<float>(3), 3), ElementsAre(3, 7, 12));
  };
  EXPECT_THAT(result_of<float>(16, along, x),
              ElementsAre(0, 1, 3, 3, 3, 3, 3, 3, 3, 7, 12, 12, 12, 12, 12, 13));
  const auto down = [](auto dst, auto src) { CumSum<float, downwards>(dst, {}, src, {2, 8}); };
  EXPECT_THAT(result_of<float>(11, down, x), ElementsAre(0, 1, 2, 0, 0, 0, 0, 0, 3, 5, 7));
}

ARCH_TEST(Dequant, ScalesEachColumnAndPadsTheRows) {
  std::vector<int32_t> x(16);
  std::iota(x.begin(), x.end(), 1);
  const Floats scales{1, 2, 3, 4, 5, 6, 7, 8};
  const auto folded = [](auto... t) { AscendDequant(t..., {1, 16, 8}); };
  EXPECT_EQ(result_of<float>(16, folded, x, scales)[9], 20);
  const auto narrow = [](auto dst, auto src) {
    AscendDequant(dst, src, 0.5F, {2, 8, 4});
    EXPECT_EQ(ToFloat(read(dst[16], 4).back()), 6);
  };
  EXPECT_EQ(ToFloat(result_of<bfloat16_t>(4, narrow, x).back()), 2);
}

// The row 1, 3, 5, 7 has a mean of 4, a variance of 5, and a mean square of 21.
ARCH_TEST(Norms, FollowTheirFormulas) {
  const Floats x{1, 3, 5, 7};
  const Floats gamma{1, 1, 1, 2};
  const auto rms = [](auto... t) { RmsNorm(t..., 4.0F, {1, 1, 8, 4, 0.25F, 0, 0, 0, 0, 0, 0, 0}); };
  EXPECT_THAT(result_of<float>(4, rms, x, gamma), are_near({0.2F, 0.6F, 1, 2.8F}, 1e-6F));
  const auto layer = [](auto dst, auto src, auto weights) {
    LayerNorm<float, float>(dst, slot<float>(3), slot<float>(4), src, weights, weights, 4,
                            {1, 4, 8}, {});
    EXPECT_THAT(read(slot<float>(3), 1), ElementsAre(4));
  };
  EXPECT_THAT(result_of<float>(4, layer, x, gamma), are_near({0, 2 / 3.0F, 4 / 3.0F, 4}, 1e-6F));
}

ARCH_TEST(Norms, WelfordTakesARowInPiecesWithATail) {
  const auto kernel = [](auto dst, auto head, auto tail) {
    const LocalTensor<float> means = slot_of(3, Floats(8));
    const LocalTensor<float> squares = slot_of(4, Floats(8));
    WelfordUpdate(means, squares, means, squares, head, {1, 8, 3, 1});
    WelfordUpdate(means, squares, means, squares, tail, {1, 8, 1, 0.5});
    WelfordFinalize(slot<float>(5), slot<float>(6), means, squares,
                    {2, 3, 2, 1, 1, 2, 1 / 3.0F, 0.25, 0});
    Normalize<float, float, false, NLCFG_NOOPT>(dst, slot<float>(7), slot<float>(5), slot<float>(6),
                                                head, {}, {}, 4, {1, 3, 8});
  };
  EXPECT_THAT(result_of<float>(3, kernel, Floats{1, 3, 5}, Floats{7}),
              are_near({-1, -1 / 3.0F, 1 / 3.0F}, 1e-6F));
}

}  // namespace
