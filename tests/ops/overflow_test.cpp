// The norm where a step leaves float32's range although the result does not, and in a caller's
// flush-to-zero mode.

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>
#include <array>
#include <cfenv>
#include <cmath>
#include <random>

#include "ascend/sim/backend.h"
#include "harness/elements.h"
#include "tests/support.h"

namespace fusedops::tests {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using Numbers = std::vector<double>;

/// Rows as long as the weight. An empty bias or z is left out.
struct Call {
  Numbers x, weight, bias{}, z{};
  LayerNormOptions options{};
  bool float32_weight = true;
  bool on_one_core = false;  ///< Of a simulated chip, which then has many rows in a tile.
};

struct Result {
  Numbers y, mean, rstd;
  std::string failure;  ///< The judge's.
};

enum class Into : std::uint8_t { fresh, x };

/// `around(call)` must make the call.
Result run(const Call& c, DType dtype, const Context& context, Into into = Into::fresh,
           const std::function<void(const std::function<void()>&)>& around = {}) {
  const std::int64_t n = std::ssize(c.weight);
  const Dims shape{std::ssize(c.x) / n, n};
  const std::int64_t groups =
      std::ssize(c.x) / (c.options.group_size > 0 ? c.options.group_size : n);
  Tensor x(dtype, c.x, shape);
  Tensor z(dtype, c.z, shape);
  Tensor weight(c.float32_weight ? DType::float32 : dtype, c.weight);
  Tensor bias(weight.view().dtype, c.bias);
  Tensor y = x;
  Tensor mean = Tensor::of_shape(DType::float32, {c.options.is_rms_norm ? 0 : groups});
  Tensor rstd = Tensor::of_shape(DType::float32, {groups});
  LayerNormInputs in{into == Into::x ? y.view() : x.view(), weight.view()};
  if (!c.bias.empty()) in.bias = bias.view();
  if (!c.z.empty()) in.z = z.view();
  const LayerNormOutputs out{y.view(), mean.view(), rstd.view()};
  Status status;
  const auto call = [&] {
    status = c.on_one_core ? ascend::simulate(ops::norm_call(in, out, c.options), context, {{1, 1}})
                           : layer_norm_fwd(in, out, c.options, context);
  };
  around ? around(call) : call();
  in.x = x.view();
  return {y.values(), mean.values(), rstd.values(),
          status.ok() ? judge_layer_norm(in, out, c.options).failure : status.message()};
}

/// Within 1%, which is more than a ULP of every type.
auto about(double value) { return DoubleNear(value, std::abs(value) / 100); }

TEST_P(Contract, SumsBeyondFloat32) {
  if (dtype() == DType::float16) GTEST_SKIP() << "float16 cannot hold these";
  const auto normalise = [](const Call& c) { return run(c, dtype(), context()); };
  for (const std::size_t n : {5120, 17000}) {  // In one piece, and streamed.
    const Numbers ones(n, 1);
    const Result rms = normalise({Numbers(n, 3e17), ones, {}, {}, {.is_rms_norm = true}});
    EXPECT_THAT(rms.y, Each(about(1)));
    EXPECT_THAT(rms.rstd, Each(about(1 / 3e17)));
    const Result equal = normalise({Numbers(n, 0x1.8p127), ones});
    EXPECT_THAT(equal.y, Each(0));
    EXPECT_THAT(equal.mean, Each(0x1.8p127));
    EXPECT_THAT(equal.rstd, Each(about(1000)));
  }
  // u - mean, and x * gate
  EXPECT_THAT(normalise({{3e38, -3e38, -3e38}, {1, 1, 1}}).y,
              ElementsAre(about(1.414), about(-0.707), about(-0.707)));
  EXPECT_THAT(normalise({{3e38, 1e38}, {1, 1}, {}, {3e38, 3e38}, {.norm_before_gate = false}}).y,
              ElementsAre(about(1), about(-1)));
}

TEST_P(Contract, AnEpsOrAVarianceBeyondFloat32) {
  const auto y_of = [](double x, double weight, double eps) {
    return run({{x, -x}, {weight, weight}, {}, {}, {.eps = eps}}, dtype(), context());
  };
  const Result huge = y_of(60000, 3e38, 1e84);
  EXPECT_THAT(huge.y, ElementsAre(about(18), about(-18)));
  EXPECT_THAT(huge.rstd, ElementsAre(about(1e-42)));
  EXPECT_THAT(y_of(0, 1, 1e-60).y, Each(0));
  if (dtype() == DType::float16) return;
  const Result tiny = y_of(1e-30, 1, 0);
  EXPECT_THAT(tiny.y, ElementsAre(about(1), about(-1)));
  EXPECT_THAT(tiny.rstd, ElementsAre(about(1e30)));
}

TEST_P(Contract, AProductBeyondFloat32BeforeTheBiasOrTheGate) {
  for (const Into into : {Into::fresh, Into::x}) {
    const auto first_y = [into](const Numbers& bias, const Numbers& z, float offset = 0) {
      const LayerNormOptions options{.is_rms_norm = true, .weight_offset = offset};
      return run({{2, 0, 0, 0}, Numbers(4, 3e38), bias, z, options}, dtype(), context(), into).y[0];
    };
    EXPECT_EQ(first_y({}, Numbers(4, 0)), 0);
    EXPECT_THAT(first_y({}, Numbers(4, -84)), about(-1.666e4));
    EXPECT_THAT(first_y({}, Numbers(4, -84), 3e38F), about(-3.333e4));
    EXPECT_EQ(first_y({}, Numbers(4, 20)), HUGE_VAL);
    if (dtype() == DType::float16) continue;
    EXPECT_THAT(first_y({}, Numbers(4, -20)), about(-2.473e31));
    EXPECT_THAT(first_y(Numbers(4, -3e38), {}), about(3e38));
  }
}

TEST_P(Contract, AHeavyWeightIsFoundInEveryGroup) {
  constexpr std::int64_t rows = 8;
  for (std::size_t heavy = 0; heavy < 3; ++heavy) {
    Call c{Numbers(rows * 12, 0),
           Numbers(12, 1),
           {},
           Numbers(rows * 12, -84),
           {.group_size = 4, .is_rms_norm = true}};
    for (std::size_t at = 0; at < c.x.size(); at += 4) c.x[at] = 2;
    c.weight[4 * heavy] = 3e38;
    c.on_one_core = context().device.kind() == DeviceKind::sim;
    EXPECT_THAT(run(c, dtype(), context()).y[4 * heavy], about(-1.666e4)) << heavy;
  }
}

/// Draws runs of finite values that share a magnitude, most often one near where a step overflows.
class Magnitudes {
 public:
  explicit Magnitudes(std::uint64_t seed) : random_(seed) {}

  bool one_in(std::uint64_t n) { return random_() % n == 0; }
  template <class Value>
  Value one_of(std::initializer_list<Value> values) {
    return values.begin()[random_() % values.size()];
  }

  void append(Numbers& to, std::int64_t count, DType dtype) {
    const int most = dtype == DType::float16 ? 15 : 127;
    const int least = std::ilogb(harness::ulp(dtype, 0));
    const int top = std::clamp(
        one_of({0, 0, 5, 58 + within(0, 8), most, most - within(0, 12), within(least, most)}),
        least, most);
    const int spread = one_of({0, 0, 3, most - least});
    const double centre = one_of({0.0, 0.0, 1.0, -1.0});
    const double noise = centre == 0 ? 1.98 : one_of({0.0, 0.01, 0.98});
    const bool is_sparse = one_in(4);
    for (std::int64_t i = 0; i < count; ++i) {
      const double fraction = centre + noise * std::uniform_real_distribution(-1.0, 1.0)(random_);
      to.push_back(is_sparse && !one_in(4) ? 0 : std::ldexp(fraction, top - within(0, spread)));
    }
  }

 private:
  int within(int low, int high) { return std::uniform_int_distribution(low, high)(random_); }

  std::mt19937_64 random_;
};

Call any_extreme_call(std::uint64_t seed, DType dtype, std::int64_t rows, std::int64_t width) {
  Magnitudes draw(seed);
  Call c;
  c.float32_weight = draw.one_in(2);
  c.options = {.eps = draw.one_of({1e-6, 1e-6, 1e-6, 0.0, 0.0, 5e-324, 1e-44, 1e38, 1e80, 1e300}),
               .group_size = width,
               .norm_before_gate = draw.one_in(2),
               .is_rms_norm = draw.one_in(2),
               .gate = draw.one_in(3) ? Gate::sigmoid : Gate::silu,
               .weight_offset = draw.one_of({0.0F, 0.0F, 0.0F, 1.0F, 1e-40F, 1e19F, -3e38F})};
  const bool has_bias = draw.one_in(2);
  const bool has_gate = !draw.one_in(4);
  const std::int64_t groups = width > 1000 ? 1 : draw.one_of({1, 1, 2});
  for (std::int64_t i = 0; i < rows * groups; ++i) {
    draw.append(c.x, width, dtype);
    if (has_gate) draw.append(c.z, width, dtype);
    if (i >= groups) continue;
    draw.append(c.weight, width, c.float32_weight ? DType::float32 : dtype);
    if (has_bias) draw.append(c.bias, width, c.float32_weight ? DType::float32 : dtype);
  }
  if (draw.one_in(8)) c.x[0] = draw.one_of({HUGE_VAL, std::nan("")});
  return c;
}

/// Whether `part` is how `whole` ends, to the bit but for those of a NaN.
bool ends_with(const Numbers& whole, const Numbers& part) {
  return std::equal(part.rbegin(), part.rend(), whole.rbegin(), [](double a, double b) {
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
  });
}

/// Empty if the call is right, and if its last row has the same bits when alone and in place.
std::string fault_of(Call c, DType dtype, const Context& context) {
  const Result all = run(c, dtype, context);
  if (!all.failure.empty()) return all.failure;
  c.x.erase(c.x.begin(), c.x.end() - std::ssize(c.weight));
  if (!c.z.empty()) c.z.erase(c.z.begin(), c.z.end() - std::ssize(c.weight));
  const Result alone = run(c, dtype, context, Into::x);
  if (!alone.failure.empty()) return "in place, " + alone.failure;
  const bool same = ends_with(all.y, alone.y) && ends_with(all.rstd, {alone.rstd.back()}) &&
                    (all.mean.empty() || ends_with(all.mean, {alone.mean.back()}));
  return same ? "" : "the row's bits differ when it is alone";
}

TEST_P(Contract, TheNormIsRightAtAnyMagnitude) {
  check_property([] {
    constexpr std::array widths{1, 2, 3, 4, 8, 21, 70};
    const std::int64_t width = widths.at(between(0, std::ssize(widths) - 1));
    const Call c = any_extreme_call(between(0, 1 << 30), dtype(), between(1, 3), width);
    RC_ASSERT(fault_of(c, dtype(), context()) == "");
  });
}

TEST_P(Contract, WideOrManyGroupsAreRightAtAnyMagnitude) {
  // Each kernel takes other seeds, since few are affordable.
  std::uint64_t seed = std::hash<std::string>()(GetParam().name);
  for (const auto& [rows, width] : {std::pair{2, 17001}, {3, 2048}, {90, 64}}) {
    for (int i = 0; i < 2; ++i, ++seed) {
      EXPECT_EQ(fault_of(any_extreme_call(seed, dtype(), rows, width), dtype(), context()), "")
          << "seed " << seed;
    }
  }
}

TEST_P(Contract, FullTilesAreRightAtAnyMagnitude) {
  if (context().device.kind() != DeviceKind::sim) GTEST_SKIP() << "it has no tiles";
  std::uint64_t seed = std::hash<std::string>()(GetParam().name);
  for (const auto& [rows, width] : {std::pair{70, 128}, {9, 640}, {5, 2048}}) {
    for (int i = 0; i < 4; ++i, ++seed) {
      Call c = any_extreme_call(seed, dtype(), rows, width);
      c.on_one_core = true;
      if (i % 2 == 0) {  // An ordinary x keeps the tile together, whatever the weights are.
        for (std::size_t at = 0; at < c.x.size(); ++at) c.x[at] = std::sin(at * at) * 3;
      }
      EXPECT_EQ(fault_of(c, dtype(), context()), "") << "seed " << seed;
    }
  }
}

/// Makes a call as after `torch.set_flush_denormal(True)`.
void flushing_to_zero(const std::function<void()>& call) {
  std::fenv_t usual;
  std::fegetenv(&usual);
  std::fenv_t flushing = usual;
#ifdef __x86_64__
  flushing.__mxcsr |= 0x8040U;  // Results and operands.
#else
  flushing.__fpcr |= 1U << 24U;
#endif
  std::fesetenv(&flushing);
  call();
  const volatile float subnormal = 1e-40F;
  const volatile bool still_flushes = subnormal * 2 == 0;
  std::fesetenv(&usual);
  EXPECT_TRUE(still_flushes);
}

TEST_P(Contract, TheCallersFlushToZeroModeChangesNothing) {
  const auto normalise = [](const Call& c) {
    const Result result = run(c, dtype(), context(), Into::fresh, flushing_to_zero);
    const Result usual = run(c, dtype(), context());
    EXPECT_EQ(result.y, usual.y);
    EXPECT_EQ(result.rstd, usual.rstd);
    return result;
  };
  const Numbers ones(64, 1);
  const Numbers zeros(64, 0);
  EXPECT_THAT(normalise({zeros, ones, {}, {}, {.eps = 1e-42}}).rstd, Each(about(1e21)));
  EXPECT_THAT(normalise({zeros, ones, {}, {}, {.eps = 1e-320}}).y, Each(0));
  EXPECT_THAT(normalise({ones, ones, {}, {}, {.eps = -1e-320}}).failure,
              testing::HasSubstr("eps is"));
  if (dtype() == DType::float16) return;
  const LayerNormOptions offset{.is_rms_norm = true, .weight_offset = 1e-40F};
  EXPECT_THAT(normalise({ones, zeros, {}, Numbers(64, 1e30), offset}).y, Each(about(1e-10)));
}

}  // namespace
}  // namespace fusedops::tests
