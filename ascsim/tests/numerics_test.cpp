// Results, against the values that CANN's API pages tabulate and the behaviour that they describe.

#include <cfenv>
#include <cmath>
#include <limits>
#include <set>

#include "support.h"

namespace {

using namespace kit;

constexpr float inf = std::numeric_limits<float>::infinity();
constexpr float nan = std::numeric_limits<float>::quiet_NaN();
constexpr float big = std::numeric_limits<float>::max();
constexpr float half_max = 65504;

// Tells the zeros apart, and takes all NaNs as one.
MATCHER(Same, "") {
  const auto [a, b] = arg;
  return (std::isnan(a) && std::isnan(b)) || (a == b && std::signbit(a) == std::signbit(b));
}
#define EXPECT_SAME(actual, ...) EXPECT_THAT(actual, testing::Pointwise(Same(), Floats __VA_ARGS__))

// What call(dst, a, b, count) gives for these values.
template <typename From, typename To = From, typename Function>
Floats apply(Function call, const Floats& a, const Floats& b = {},
             const ascsim::Options& options = {}) {
  Floats results;
  const auto kernel = [&] {
    call(slot<To>(0), slot_of(1, std::vector<From>(a.begin(), a.end())),
         slot_of(2, std::vector<From>(b.begin(), b.end())), a.size());
    for (const To value : read(slot<To>(0), a.size())) results.push_back(static_cast<float>(value));
  };
  run_clean(kernel, 1, options);
  return results;
}

#define UNARY(Name) [](auto dst, auto src, auto, int count) { Name(dst, src, count); }
#define BINARY(Name) [](auto dst, auto src0, auto src1, int count) { Name(dst, src0, src1, count); }

template <typename From, typename To>
Floats cast(RoundMode mode, const Floats& values) {
  return apply<From, To>([&](auto dst, auto a, auto, int count) { Cast(dst, a, mode, count); },
                         values);
}

template <typename T>
void expect_boundary_tables(float max) {
  const Floats edges = {-max, max, 0, -0.0F, nan, inf, -inf};
  EXPECT_SAME(apply<T>(UNARY(Exp), edges), {0, inf, 1, 1, nan, inf, 0});
  EXPECT_SAME(apply<T>(UNARY(Abs), edges), {max, max, 0, 0, nan, inf, inf});
  EXPECT_SAME(apply<T>(UNARY(Relu), edges), {0, max, 0, 0, nan, inf, 0});
  const Floats limits = {-max, 0, -0.0F, nan, inf, -inf};
  EXPECT_SAME(apply<T>(UNARY(Ln), limits), {nan, -inf, -inf, nan, inf, nan});
  EXPECT_SAME(apply<T>(UNARY(Sqrt), limits), {nan, 0, -0.0F, nan, inf, nan});
  EXPECT_SAME(apply<T>(UNARY(Rsqrt), limits), {nan, inf, -inf, nan, 0, nan});
  EXPECT_SAME(apply<T>(UNARY(Reciprocal), {0, -0.0F, nan, inf, -inf}), {inf, -inf, nan, 0, -0.0F});

  const Floats a = {-max, max, max, 0, -0.0F, -0.0F, inf, inf, nan, 0};
  const Floats b = {max, max, -0.0F, -0.0F, -0.0F, inf, -inf, inf, 0, nan};
  EXPECT_SAME(apply<T>(BINARY(Add), a, b), {0, inf, max, 0, -0.0F, inf, nan, inf, nan, nan});
  EXPECT_SAME(apply<T>(BINARY(Sub), a, b), {-inf, 0, max, 0, 0, -inf, inf, nan, nan, nan});
  EXPECT_SAME(apply<T>(BINARY(Mul), a, b), {-inf, inf, -0.0F, -0.0F, 0, nan, -inf, inf, nan, nan});
  EXPECT_SAME(apply<T>(BINARY(Div), a, b), {-1, 1, -inf, nan, nan, -0.0F, nan, nan, nan, nan});
  EXPECT_SAME(apply<T>(BINARY(Max), a, b), {max, max, max, 0, -0.0F, inf, inf, inf, nan, nan});
  EXPECT_SAME(apply<T>(BINARY(Min), a, b),
              {-max, max, -0.0F, -0.0F, -0.0F, -0.0F, -inf, inf, nan, nan});
}

ARCH_TEST(Numerics, BoundaryTablesOfHalf) { expect_boundary_tables<half>(half_max); }
ARCH_TEST(Numerics, BoundaryTablesOfFloat) { expect_boundary_tables<float>(big); }

ARCH_TEST(Numerics, IntegersWrap) {
  const Floats a = {-32768, -32768, 32767};
  const Floats b = {-32768, 32767, 32767};
  EXPECT_SAME(apply<int16_t>(BINARY(Add), a, b), {0, -1, -2});
  EXPECT_SAME(apply<int16_t>(BINARY(Sub), a, b), {0, 1, 0});
  EXPECT_SAME(apply<int16_t>(BINARY(Mul), a, b), {0, -32768, 1});
}

ARCH_TEST(Numerics, RoundingModes) {
  using enum RoundMode;
  const auto in_five_modes = []<typename From, typename To>(From value, To) {
    Floats results;
    for (const RoundMode mode : {CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC}) {
      run_clean([&] {
        Cast(slot<To>(0), slot_of<From>(1, {value}), mode, 1);
        results.push_back(static_cast<float>(read(slot<To>(0), 1)[0]));
      });
    }
    return results;
  };
  constexpr float next_half = 0.5F + 0x1p-11F;
  EXPECT_SAME(in_five_modes(0.5F + 0x1p-12F, half()), {0.5, 0.5, next_half, next_half, 0.5});
  EXPECT_SAME(in_five_modes(-0.5F - 0x1p-12F, half()), {-0.5, -next_half, -0.5, -next_half, -0.5});
  EXPECT_SAME((cast<float, half>(CAST_ODD, {0.5F + 0x1p-12F, 0.5})), {next_half, 0.5});
  constexpr float next_bf16 = 0.5F + 0x1p-8F;
  EXPECT_SAME(in_five_modes(0.5F + 0x1p-9F + 0x1p-11F, bfloat16_t()),
              {next_bf16, 0.5, next_bf16, next_bf16, 0.5});
  constexpr float next_float = 0x1p25F + 4;
  EXPECT_SAME(in_five_modes((1 << 25) + 3, float()),
              {next_float, 0x1p25F, next_float, next_float, 0x1p25F});
  EXPECT_SAME(in_five_modes(int16_t{4098}, half()), {4096, 4096, 4100, 4100, 4096});
  EXPECT_SAME(in_five_modes(half(1.5), int8_t()), {2, 1, 2, 2, 1});
  EXPECT_SAME(in_five_modes(-2.5F, int32_t()), {-2, -3, -2, -3, -2});
}

// A letter for each set of rounding modes.
char letter_of(unsigned modes) {
  using enum RoundMode;
  const auto set = [](auto... each) { return ((1U << static_cast<unsigned>(each)) | ...); };
  const unsigned five = set(CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC);
  if (modes == set(CAST_NONE)) return 'n';
  if (modes == five) return '5';
  if (modes == (five | set(CAST_NONE))) return '6';
  if (modes == (five | set(CAST_NONE, CAST_ODD))) return '7';
  return modes == 0 ? '.' : '?';
}

template <typename... Types>
std::vector<std::string> table_of_casts() {
  const auto row = [](auto from) {
    return std::string{
        letter_of(sim::cast_modes(sim::type_of<Types>, sim::type_of<decltype(from)>))...};
  };
  return {row(Types())...};
}

// As on CANN's page for Cast. Rows are sources, and columns destinations in the same order.
ARCH_TEST(Numerics, TheTableOfCasts) {
  const std::vector<std::string> expected = {
      is_2201 ? "....n...." : "..n.n.n..",  // uint8_t
      is_2201 ? "....n...." : "...nn..n.",  // int8_t
      is_2201 ? "........." : "n.....n..",  // uint16_t
      is_2201 ? "....6...n" : "n...5.nnn",  // int16_t
      is_2201 ? "66.5...5n" : "55.5.5.5n",  // half
      is_2201 ? ".......5n" : "....5..5n",  // bfloat16_t
      is_2201 ? "........." : "n.nn.....",  // uint32_t
      is_2201 ? "...n7...6" : "n.nn7...5",  // int32_t, whose cast to half ignores the mode
      "...575.55",                          // float
  };
  EXPECT_EQ((table_of_casts<uint8_t, int8_t, uint16_t, int16_t, half, bfloat16_t, uint32_t, int32_t,
                            float>()),
            expected);
#if __NPU_ARCH__ == 3510
  EXPECT_SAME((cast<uint8_t, uint32_t>(RoundMode::CAST_NONE, {0, 255})), {0, 255});
#endif
}

ARCH_TEST(Numerics, BoundaryTablesOfCast) {
  constexpr RoundMode rint = RoundMode::CAST_RINT;
  const Floats edges = {big, -big, 0, inf, -inf, nan};
  EXPECT_SAME((cast<float, half>(rint, edges)), {inf, -inf, 0, inf, -inf, nan});
  EXPECT_SAME((cast<float, bfloat16_t>(rint, edges)), {inf, -inf, 0, inf, -inf, nan});
  EXPECT_SAME((cast<float, int16_t>(rint, edges)), {32767, -32768, 0, 32767, -32768, 0});
  EXPECT_SAME((cast<half, uint8_t>(rint, edges)), {255, 0, 0, 255, 0, 0});
  EXPECT_SAME((cast<int32_t, int16_t>(RoundMode::CAST_NONE, {1e9, -1e9})), {32767, -32768});
  EXPECT_SAME((cast<float, float>(rint, {big, 2.5, -0.0F})), {big, 2, is_2201 ? 0 : -0.0F});
}

ARCH_TEST(Numerics, NotEqualIsFalseForNanOnlyOn2201) {
  const auto bits = [](CMPMODE mode) {
    int result = 0;
    run_clean([&] {
      Floats a = {1, 2, 2, 0, nan, nan};
      Floats b = {2, 2, 1, -0.0F, 1, nan};
      a.resize(8, nan);
      b.resize(8, nan);
      Compare(slot<uint8_t>(0), slot_of(1, a), slot_of(2, b), mode, 64);
      result = read(slot<uint8_t>(0), 1)[0];
    });
    return result;
  };
  EXPECT_EQ(bits(CMPMODE::LT), 0b0001);
  EXPECT_EQ(bits(CMPMODE::LE), 0b1011);
  EXPECT_EQ(bits(CMPMODE::GT), 0b0100);
  EXPECT_EQ(bits(CMPMODE::GE), 0b1110);
  EXPECT_EQ(bits(CMPMODE::EQ), 0b1010);
  EXPECT_EQ(bits(CMPMODE::NE), is_2201 ? 0b0101 : 0b11110101);
}

ARCH_TEST(Numerics, SubnormalsAreFlushedOnlyOn3510) {
  constexpr float tiny = 0x1p-140F;
  EXPECT_SAME(apply<float>(BINARY(Mul), {tiny}, {2}), {2 * tiny});
  EXPECT_SAME(apply<float>(UNARY(Sqrt), {tiny}), {is_2201 ? 0x1p-70F : 0});
  EXPECT_SAME(apply<float>(BINARY(Div), {tiny, 0x1p-126F}, {tiny, 2}),
              {is_2201 ? 1 : nan, is_2201 ? 0x1p-127F : 0});
  EXPECT_THAT(apply<float>(UNARY(Exp), {-87.3F, -87.4F}),
              ElementsAre(testing::Gt(0), testing::Conditional(is_2201, testing::Gt(0), 0)));
  EXPECT_THAT(apply<half>(UNARY(Exp), {-9.69F, -9.72F}),
              ElementsAre(testing::Gt(0), testing::Conditional(is_2201, testing::Gt(0), 0)));
}

#if __NPU_ARCH__ == 2201
ARCH_TEST(Numerics, EstimatesGiveThePublishedSamples) {
  const auto as_halves = [](const std::vector<half>& values) {
    return Floats(values.begin(), values.end());
  };
  EXPECT_EQ(apply<half>(UNARY(Rsqrt), {0.8335, 2.2, 2.672, 2.312, 5.36}),
            as_halves({1.094, 0.676, 0.6113, 0.6562, 0.4316}));
  EXPECT_EQ(apply<half>(UNARY(Reciprocal), {-7.152, -7.24, 1.771, -1.339, 4.473}),
            as_halves({-0.1396, -0.1382, 0.5645, -0.748, 0.2231}));
  EXPECT_SAME(apply<float>(UNARY(Reciprocal), {big}), {2.938736e-39F});
  EXPECT_SAME(apply<float>(UNARY(Rsqrt), {big}), {5.421011e-20F});
}
#else
constexpr DivConfig keep{DivAlgo::PRECISION_1ULP_FTZ_FALSE};

ARCH_TEST(Numerics, SoftwareAlgorithmsKeepSubnormals) {
  const auto div = [](auto dst, auto a, auto b, int count) { Div<float, keep>(dst, a, b, count); };
  EXPECT_SAME(apply<float>(div, {0x1p-140F}, {2}), {0x1p-141F});
}

ARCH_TEST(Numerics, Bfloat16ArithmeticRoundsToNearestEven) {
  EXPECT_SAME(apply<bfloat16_t>(BINARY(Add), {256, 258}, {1, 1}), {256, 260});
}
#endif

ARCH_TEST(Numerics, MultiplyAddIsFusedOnlyOn3510) {
  const auto axpy = [](auto dst, auto a, auto, int count) {
    Duplicate(dst, -1.0F, count);
    PipeBarrier<PIPE_V>();
    Axpy(dst, a, 1 - 0x1p-20F, count);
  };
  EXPECT_SAME(apply<float>(axpy, {1 + 0x1p-20F}), {is_2201 ? 0 : -0x1p-40F});
}

ARCH_TEST(Numerics, ASeedMakesErrorsOfOneUlpEitherWay) {
  const Floats x = counting<float>(80, 2);
  const Floats threes(x.size(), 3.5);
  const auto expect_errors = [&](auto call) {
    const Floats exact = apply<float>(call, x, threes);
    const Floats seeded = apply<float>(call, x, threes, {.ulp_seed = 1});
    std::set<int> errors;
    for (std::size_t i = 0; i < x.size(); ++i) {
      errors.insert(std::bit_cast<int32_t>(seeded[i]) - std::bit_cast<int32_t>(exact[i]));
    }
    EXPECT_THAT(errors, ElementsAre(-1, 0, 1));
    EXPECT_EQ(apply<float>(call, x, threes, {.ulp_seed = 1}), seeded);
    EXPECT_NE(apply<float>(call, x, threes, {.ulp_seed = 2}), seeded);
  };
  expect_errors(UNARY(Exp));
  expect_errors(UNARY(Sqrt));
  expect_errors(BINARY(Div));
}

ARCH_TEST(Numerics, SumsAddInTheChipsOrder) {
  // 2^24 swallows a 1 that is added to it, but not a 2.
  const auto sum = [](int count, const std::vector<int>& ones) {
    Floats x(count, 0);
    x[0] = 0x1p24F;
    for (const int i : ones) x[i] = 1;
    float result = 0;
    run_clean([&] {
      ReduceSum(slot<float>(0), slot_of(1, x), slot<float>(2), count);
      result = GetAccVal<float>();
      EXPECT_EQ(read(slot<float>(0), 1)[0], result);
    });
    return result - 0x1p24F;
  };
  EXPECT_EQ(sum(64, {2, 3}), 2);  // Pairwise within a repeat.
  EXPECT_EQ(sum(64, {1, 2}), 0);
  EXPECT_EQ(sum(512, {128, 192}), is_2201 ? 0 : 2);  // Then in sequence, or pairwise.
  EXPECT_EQ(sum(128, {1, 65}), is_2201 ? 0 : 2);     // 3510 first adds up to four repeats.
}

ARCH_TEST(Numerics, Activations) {
  const Floats x = {-20, -1, 0, 3};
  const auto sigmoid = [](auto dst, auto a, auto, int count) {
    const TPipe pipe;  // Its workspace begins at address 0.
    Sigmoid(slot<float>(3), a, count);
    Adds(dst, slot<float>(3), 0.0F, count);
  };
  const Floats sigmoids = apply<float>(sigmoid, x);
  const Floats silus = apply<float>(UNARY(Silu), x);
  for (std::size_t i = 0; i < x.size(); ++i) {
    EXPECT_FLOAT_EQ(sigmoids[i], 1 / (1 + std::exp(-x[i])));
    EXPECT_FLOAT_EQ(silus[i], x[i] / (1 + std::exp(-x[i])));
  }
}

ARCH_TEST(Numerics, IgnoresTheCallersRoundingMode) {
  std::fesetround(FE_UPWARD);
  const Floats sum = apply<float>(BINARY(Add), {1}, {0x1p-30F});
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_SAME(sum, {1});
}

}  // namespace
