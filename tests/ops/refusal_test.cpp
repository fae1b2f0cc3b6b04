// Each refusal names the operator, the argument, what was given and what would work, and comes
// before anything is written.

#include <gmock/gmock.h>

#include <array>
#include <cmath>

#include "tests/support.h"

namespace fusedops::tests {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::StartsWith;

constexpr DType f32 = DType::float32;
constexpr DType f16 = DType::float16;
constexpr DType bf16 = DType::bfloat16;
constexpr std::int64_t huge = std::int64_t{1} << 40;

class Refusal : public testing::Test {
 protected:
  Refusal() { memory_.fill(7); }

  /// Slots are 100 floats apart.
  TensorView slot(int index, const Dims& shape = {2, 4}, DType dtype = f32) {
    return {&memory_.at(100 * static_cast<std::size_t>(index)), dtype, shape};
  }

  static TensorView with_strides(TensorView view, const Dims& strides) {
    view.strides = strides;
    return view;
  }

  static TensorView moved(TensorView view, int bytes) {
    view.data = static_cast<char*>(view.data) + bytes;
    return view;
  }

  void expect(const Status& status, const std::string& op, const std::string& given,
              const std::string& wanted, StatusCode code = StatusCode::invalid_argument) {
    EXPECT_EQ(status.code(), code) << given;
    EXPECT_THAT(status.message(),
                AllOf(StartsWith(op + ": "), HasSubstr(given), HasSubstr("; expected " + wanted)));
    EXPECT_THAT(memory_, Each(7)) << given;
  }

  void expect_of_silu_mul(const TensorView& x, const TensorView& other, const TensorView& out,
                          const std::string& given, const std::string& wanted) {
    expect(silu_mul(x, other, out), "silu_mul", given, wanted);
  }

  struct NormCall {
    LayerNormInputs in;
    LayerNormOutputs out;
    LayerNormOptions options{};
  };

  /// A valid call, until `spoil` changes it.
  void expect_of_norm(const std::function<void(NormCall&)>& spoil, const std::string& given,
                      const std::string& wanted) {
    NormCall call{{slot(0), slot(1, {4}), slot(2, {4}), slot(3)},
                  {slot(4), slot(5, {2}), slot(6, {2})}};
    spoil(call);
    expect(layer_norm_fwd(call.in, call.out, call.options), "layer_norm_fwd", given, wanted);
  }

 private:
  std::array<float, 700> memory_{};
};

TEST_F(Refusal, Types) {
  expect_of_silu_mul(slot(0), slot(1, {2, 4}, f16), slot(2), "other has type float16", "float32");
  expect_of_silu_mul(slot(0), slot(1), slot(2, {2, 4}, bf16), "out has type bfloat16", "float32");
  // NOLINTNEXTLINE(*EnumCastOutOfRange)
  expect_of_silu_mul(slot(0, {2, 4}, DType{9}), slot(1), slot(2), "x has type code 9",
                     "float32, float16 or bfloat16");
  expect(mul_no_nan(slot(0, {4}, bf16), slot(1, {4}, f16), slot(2, {4}, bf16)), "mul_no_nan",
         "x2 has type float16", "bfloat16, the type of x1");
}

TEST_F(Refusal, Shapes) {
  expect_of_silu_mul(slot(0), slot(1, {3}), slot(2), "[2, 4] and other has shape [3]", "extents");
  expect_of_silu_mul(slot(0), slot(1), slot(2, {4, 2}), "out has shape [4, 2]", "[2, 4]");
  expect_of_silu_mul(slot(0, {4}), slot(1, {4}), slot(2), "out has shape [2, 4]", "[4]");
  expect_of_silu_mul(slot(0, {0, 4}), slot(1, {4}), slot(2), "out has shape [2, 4]", "[0, 4]");
  expect_of_silu_mul(slot(0, {1, 1, 1, 1, 1, 1, 1, 1, 1}), slot(1), slot(2), "x has rank 9",
                     "at most 8");
  expect_of_silu_mul(slot(0), slot(1, {-2, 4}), slot(2), "other has shape [-2, 4]", "no negative");
}

TEST_F(Refusal, Layouts) {
  expect_of_silu_mul(with_strides(slot(0), {4, -1}), slot(1), slot(2), "x has strides [4, -1]",
                     "no negative stride");
  expect_of_silu_mul(with_strides(slot(0), {1}), slot(1), slot(2), "strides [1]", "one stride");
  expect_of_silu_mul(slot(0), moved(slot(1), 2), slot(2), "other has address", "a multiple of 4");
  expect_of_silu_mul(slot(0), slot(1), {nullptr, f32, {2, 4}}, "out has null data", "the address");
}

TEST_F(Refusal, Overflow) {
  expect_of_silu_mul(with_strides(slot(0, {huge, huge}), {0, 0}), slot(1, {}), slot(2),
                     "size overflows", "fewer than 2^63 elements");
  expect_of_silu_mul(with_strides(slot(0, {huge, 1}), {0, 0}), with_strides(slot(1, {huge}), {0}),
                     slot(2), "x and other broadcast to", "fewer than 2^63 bytes");
  for (const std::int64_t stride : {INT64_MAX, INT64_MAX / 4}) {
    expect_of_silu_mul(with_strides(slot(0), {stride, 1}), slot(1), slot(2), "offsets of x",
                       "a view within");
  }
}

TEST_F(Refusal, Overlap) {
  const std::string apart = "separate memory, or exactly the same view";
  expect_of_silu_mul(slot(0), slot(1), moved(slot(0), 4), "overlaps x", apart);
  expect_of_silu_mul(slot(0), slot(1, {4}), slot(1), "overlaps other", apart);
  expect_of_silu_mul(slot(0), slot(1), with_strides(slot(0), {1, 2}), "overlaps x", apart);
  for (const Dims& strides : {Dims{0, 1}, Dims{3, 1}, Dims{4, 2}}) {
    expect_of_silu_mul(slot(0), slot(1), with_strides(slot(2), strides), "overlaps itself",
                       "a separate address");
  }
}

TEST_F(Refusal, Contexts) {
  expect(silu_mul(slot(0), slot(1), slot(2), {.threads = -1}), "silu_mul", "threads is -1",
         "a positive count");
}

TEST_F(Refusal, NormInputs) {
  expect_of_norm([&](auto& c) { c.in.x = slot(0, {}); }, "x has rank 0", "rank 1 or more");
  expect_of_norm([&](auto& c) { c.in.weight = slot(1, {3}); }, "weight has shape [3]", "[4]");
  expect_of_norm([&](auto& c) { c.in.weight = slot(1, {1, 4}); }, "weight has shape [1, 4]", "[4]");
  expect_of_norm([&](auto& c) { c.in.weight.dtype = f16; }, "weight has type float16", "float32");
  expect_of_norm([&](auto& c) { c.in.bias = slot(2, {4}, f16); }, "bias has type float16",
                 "float32");
  expect_of_norm([&](auto& c) { c.in.bias = slot(2, {1}); }, "bias has shape [1]", "[4]");
  expect_of_norm([&](auto& c) { c.in.z = slot(3, {4}); }, "z has shape [4]", "[2, 4]");
  expect_of_norm([&](auto& c) { c.in.z = slot(3, {2, 4}, bf16); }, "z has type bfloat16",
                 "float32");
}

TEST_F(Refusal, NormOptions) {
  expect_of_norm([](auto& c) { c.options.eps = -1e-9; }, "eps is -1e-09", "a finite value");
  expect_of_norm([](auto& c) { c.options.eps = std::nan(""); }, "eps is nan", "a finite value");
  expect_of_norm([](auto& c) { c.options.eps = HUGE_VAL; }, "eps is inf", "a finite value");
  expect_of_norm([](auto& c) { c.options.group_size = 3; }, "group_size is 3", "a divisor of 4");
  expect_of_norm([](auto& c) { c.options.group_size = 8; }, "group_size is 8", "a divisor of 4");
  // NOLINTNEXTLINE(*EnumCastOutOfRange)
  expect_of_norm([](auto& c) { c.options.gate = Gate{2}; }, "gate is 2",
                 "0 for silu or 1 for sigmoid");
  expect_of_norm([](auto& c) { c.options.weight_offset = HUGE_VALF; }, "weight_offset is inf",
                 "a finite");
}

TEST_F(Refusal, NormOutputs) {
  expect_of_norm([&](auto& c) { c.out.y = slot(4, {8}); }, "out has shape [8]", "[2, 4]");
  expect_of_norm([&](auto& c) { c.out.y.dtype = f16; }, "out has type float16", "float32");
  expect_of_norm([&](auto& c) { c.options.group_size = 2; }, "mean has shape [2]", "[4]");
  expect_of_norm([&](auto& c) { c.options.is_rms_norm = true; }, "mean has shape [2]", "[0]");
  expect_of_norm([&](auto& c) { c.out.rstd = slot(6, {2}, f16); }, "rstd has type float16",
                 "float32");
}

TEST_F(Refusal, NormOverlap) {
  expect_of_norm([&](auto& c) { c.out.y = moved(slot(0), 16); }, "overlaps x", "separate");
  expect_of_norm([&](auto& c) { c.out.y = slot(1); }, "overlaps weight", "separate");
  expect_of_norm([&](auto& c) { c.out.y = slot(2); }, "overlaps bias", "separate");
  expect_of_norm([&](auto& c) { c.out.y = moved(slot(3), 4); }, "overlaps z", "separate");
  expect_of_norm([&](auto& c) { c.out.mean = slot(0, {2}); }, "overlaps x", "separate");
  expect_of_norm([&](auto& c) { c.out.rstd = slot(4, {2}); }, "overlaps out", "separate");
  expect_of_norm([&](auto& c) { c.out.rstd = slot(5, {2}); }, "overlaps mean", "separate");
  expect_of_norm([&](auto& c) { c.out.rstd = with_strides(slot(6, {2}), {0}); }, "overlaps itself",
                 "a separate address");
}

TEST(EmptyTensors, NeedNoMemory) {
  const TensorView empty(nullptr, f32, {huge, 0, huge});
  EXPECT_TRUE(succeeds(silu_mul(empty, empty, empty)));
  const TensorView none(nullptr, f32, {0});
  EXPECT_TRUE(succeeds(
      layer_norm_fwd({{nullptr, f32, {3, 0}}, none}, {{nullptr, f32, {3, 0}}, none, none})));
}

}  // namespace
}  // namespace fusedops::tests
