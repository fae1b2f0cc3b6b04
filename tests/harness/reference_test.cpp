// The judge must fail what is wrong, or no other test means anything.

#include "harness/reference.h"

#include <bit>
#include <cmath>

#include "harness/elements.h"
#include "tests/support.h"

namespace fusedops::harness {
namespace {

using tests::judge_layer_norm;
using tests::Tensor;

constexpr DType f32 = DType::float32;
constexpr DType f16 = DType::float16;
constexpr DType bf16 = DType::bfloat16;

bool accepts(const core::Operator& op, DType dtype, double a, double b, double y) {
  return tests::judge_gate(op, Tensor(dtype, {a}).view(), Tensor(dtype, {b}).view(),
                           Tensor(dtype, {y}).view())
      .ok();
}

TEST(Elements, HaveTheStandardEncodings) {
  using Bits = std::vector<std::uint32_t>;
  EXPECT_EQ(tests::bits_of(Tensor(f16, {1, -2, 65504, 65520, 0x1p-24, 0x1p-25, 2049, 2051}).view()),
            (Bits{0x3C00, 0xC000, 0x7BFF, 0x7C00, 1, 0, 0x6800, 0x6802}));
  for (std::uint32_t bits = 0; bits <= 0x7F80; ++bits) {
    ASSERT_EQ(read_element(&bits, bf16, 0), std::bit_cast<float>(bits << 16U));
  }
}

TEST(Reference, HoldsSiluMulToItsBound) {
  const double silu = 0.7310585786300049;  // Of 1.
  EXPECT_TRUE(accepts(ops::silu_mul, bf16, 1, 1, 0.73046875));
  EXPECT_TRUE(accepts(ops::silu_mul, bf16, 1, 1, 0.734375));
  EXPECT_FALSE(accepts(ops::silu_mul, bf16, 1, 1, 0.7265625));
  EXPECT_TRUE(accepts(ops::silu_mul, f32, 1, 1, silu * (1 + 0x1p-22)));
  EXPECT_FALSE(accepts(ops::silu_mul, f32, 1, 1, silu * (1 + 0x1.4p-21)));
  EXPECT_FALSE(accepts(ops::silu_mul, f32, 1, 1, std::nan("")));
  EXPECT_FALSE(accepts(ops::silu_mul, f32, 1, 1, HUGE_VAL));
  EXPECT_TRUE(accepts(ops::silu_mul, f32, -88, 1, -0.0));
  EXPECT_FALSE(accepts(ops::silu_mul, f32, -86, 1, -0.0));
  EXPECT_FALSE(accepts(ops::silu_mul, f32, -HUGE_VAL, 1, -0.0));
}

TEST(Reference, HoldsMulNoNanToTheBit) {
  EXPECT_TRUE(accepts(ops::mul_no_nan, bf16, 129, 1.5, 194));
  EXPECT_FALSE(accepts(ops::mul_no_nan, bf16, 129, 1.5, 193));
  EXPECT_FALSE(accepts(ops::mul_no_nan, f32, -1, 0, -0.0));
  EXPECT_FALSE(accepts(ops::mul_no_nan, f32, 2, std::nan(""), 0));
  EXPECT_FALSE(accepts(ops::mul_no_nan, f16, 0x1p-12, 0x1p-12, 0));
}

TEST(Reference, HoldsEachOutputOfTheNorm) {
  const auto accepts_norm = [](double y, double mean, double rstd) {
    return judge_layer_norm({Tensor(f32, {1, 5}).view(), Tensor(f32, {1, 1}).view()},
                            {Tensor(f32, {-1, y}).view(), Tensor(f32, {mean}).view(),
                             Tensor(f32, {rstd}).view()},
                            {.eps = 0})
        .ok();
  };
  EXPECT_TRUE(accepts_norm(1, 3, 0.5));
  EXPECT_FALSE(accepts_norm(1.00002, 3, 0.5));
  EXPECT_FALSE(accepts_norm(1, 3.00002, 0.5));
  EXPECT_FALSE(accepts_norm(1, 3, 0.50001));
}

TEST(Reference, HoldsTheNormAtEveryMagnitude) {
  const auto accepts_rms = [](double x, double weight, double z, bool last, double y) {
    return judge_layer_norm({Tensor(f32, {x, 0, 0, 0}).view(),
                             Tensor(f32, {weight, 1, 1, 1}).view(),
                             {},
                             Tensor(f32, {z, 1, 1, 1}).view()},
                            {Tensor(f32, {y, 0, 0, 0}).view()},
                            {.eps = 0, .norm_before_gate = last, .is_rms_norm = true})
        .ok();
  };
  for (const double x : {3e38, 1e-30}) {
    EXPECT_TRUE(accepts_rms(x, 1, 100, false, 2));
    for (const double wrong : {0.0, 2.001, HUGE_VAL, std::nan("")}) {
      EXPECT_FALSE(accepts_rms(x, 1, 100, false, wrong));
    }
  }
  EXPECT_TRUE(accepts_rms(2, 3e38, -20, true, -2.473384e31));
  EXPECT_FALSE(accepts_rms(2, 3e38, -20, true, -HUGE_VAL));
  EXPECT_FALSE(accepts_rms(2, 3e38, 0, true, std::nan("")));
  EXPECT_TRUE(accepts_rms(2, 3e38, 20, true, HUGE_VAL));
}

}  // namespace
}  // namespace fusedops::harness
