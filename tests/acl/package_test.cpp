// What the CANN package's tiling and shape inference call.

#include <gmock/gmock.h>

#include <cstring>

#include "aclnn/tiling.h"
#include "ascsim/ascsim.h"
#include "tests/support.h"

namespace fusedops::tests {
namespace {

using namespace aclnn;
using testing::HasSubstr;

Call call_of(Op op, const std::vector<std::optional<Dims>>& shapes) {
  Call call{op};
  for (std::size_t slot = 0; const std::optional<Dims>& shape : shapes) {
    if (shape) call.tensors[slot].emplace(stand_in_address(slot), DType::float32, *shape);
    ++slot;
  }
  return call;
}

Call norm(const Dims& x, const Dims& y, const Dims& statistics) {
  return call_of(Op::layer_norm_fwd, {x, Dims{8}, {}, {}, y, statistics, statistics});
}

TEST(Package, TakesTheUbThatTheSimulatorDoes) {
  EXPECT_EQ(chip_of(2201, 40, 196352).ub_bytes, ascsim::find_chip("910b3").ub_bytes);
  EXPECT_EQ(chip_of(3510, 64, 253952).ub_bytes, ascsim::find_chip("950pr").ub_bytes);
}

TEST(Package, TilingFollowsStridesAndChecksOutputs) {
  const ascend::Chip chip = chip_of(2201, 40, 196352);
  ascend::Tiling<std::vector<std::byte>> tiling{};
  Call call = call_of(Op::silu_mul, {Dims{5, 64}, Dims{64}, Dims{5, 64}});
  call.tensors[2].emplace(stand_in_address(2), DType::float32, Dims{5, 64}, Dims{100, 1});
  ASSERT_TRUE(succeeds(tile(call, chip, tiling)));
  ascend::BinaryTiling data{};
  ASSERT_EQ(tiling.data.size(), sizeof data);
  std::memcpy(&data, tiling.data.data(), sizeof data);
  EXPECT_EQ(data.y.strides.row, 100);

  ASSERT_TRUE(succeeds(tile(norm({3, 8}, {3, 8}, {3}), chip, tiling)));
  EXPECT_EQ(tiling.data.size(), sizeof(ascend::LayerNormTiling));
  EXPECT_THAT(tile(norm({3, 8}, {2, 8}, {3}), chip, tiling).message(), HasSubstr("out has shape"));
  EXPECT_THAT(tile(norm({3, 8}, {3, 8}, {2}), chip, tiling).message(), HasSubstr("mean has shape"));
}

TEST(Package, InfersKnownAndUnknownShapes) {
  std::array<Dims, max_tensors> shapes;
  const auto broadcast = [&](const Dims& a, const Dims& b) {
    EXPECT_TRUE(succeeds(infer_shapes(call_of(Op::mul_no_nan, {a, b}), shapes)));
    return shapes[2];
  };
  EXPECT_EQ(broadcast({4, 1}, {3}), (Dims{4, 3}));
  EXPECT_EQ(broadcast({-1, -1, 1, 5}, {7, -1, -1}), (Dims{-1, 7, -1, 5}));
  EXPECT_EQ(broadcast({3}, {-2}), Dims{-2});
  EXPECT_FALSE(infer_shapes(call_of(Op::silu_mul, {Dims{2}, Dims{3}}), shapes).ok());

  Call call = call_of(Op::layer_norm_fwd, {Dims{3, 8}, Dims{8}});
  call.options = {.group_size = 4, .is_rms_norm = true};
  ASSERT_TRUE(succeeds(infer_shapes(call, shapes)));
  EXPECT_EQ(std::tuple(shapes[4], shapes[5], shapes[6]), std::tuple(Dims{3, 8}, Dims{0}, Dims{6}));
  ASSERT_TRUE(succeeds(infer_shapes(call_of(Op::layer_norm_fwd, {Dims{-1, 8}, Dims{8}}), shapes)));
  EXPECT_EQ(std::tuple(shapes[4], shapes[5]), std::tuple(Dims{-1, 8}, Dims{-1}));
}

}  // namespace
}  // namespace fusedops::tests
