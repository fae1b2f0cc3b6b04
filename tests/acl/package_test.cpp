// What the CANN package's tiling and shape inference call.

#include <gmock/gmock.h>

#include <cstring>

#include "ascend/aclnn/tiling.h"
#include "ascsim/ascsim.h"
#include "tests/support.h"

namespace fusedops::tests {
namespace {

using namespace aclnn;
using testing::HasSubstr;

Call call_of(const core::Operator& op, const std::vector<std::optional<Dims>>& shapes) {
  Call call(op);
  for (std::size_t slot = 0; const std::optional<Dims>& shape : shapes) {
    if (shape) call.tensors[slot].emplace(stand_in_address(slot), DType::float32, *shape);
    ++slot;
  }
  return call;
}

Call norm(const Dims& x, const Dims& y, const Dims& statistics) {
  return call_of(ops::layer_norm_fwd, {x, Dims{8}, {}, {}, y, statistics, statistics});
}

TEST(Package, TakesTheUbThatTheSimulatorDoes) {
  EXPECT_EQ(chip_of(2201, 40, 196352).ub_bytes, ascsim::find_chip("910b3").ub_bytes);
  EXPECT_EQ(chip_of(3510, 64, 253952).ub_bytes, ascsim::find_chip("950pr").ub_bytes);
}

TEST(Package, TilingFollowsStridesAndChecksOutputs) {
  const ascend::Chip chip = chip_of(2201, 40, 196352);
  ascend::Plan tiling{};
  Call call = call_of(ops::silu_mul, {Dims{5, 64}, Dims{64}, Dims{5, 64}});
  call.tensors[2].emplace(stand_in_address(2), DType::float32, Dims{5, 64}, Dims{100, 1});
  ASSERT_TRUE(succeeds(tile(call, chip, tiling)));
  ascend::GateTiling data{};
  ASSERT_EQ(tiling.data.size(), sizeof data);
  std::memcpy(&data, tiling.data.data(), sizeof data);
  EXPECT_EQ(data.y.strides.row, 100);

  ASSERT_TRUE(succeeds(tile(norm({3, 8}, {3, 8}, {3}), chip, tiling)));
  EXPECT_EQ(tiling.data.size(), sizeof(ascend::LayerNormTiling));
  EXPECT_THAT(tile(norm({3, 8}, {2, 8}, {3}), chip, tiling).message(), HasSubstr("out has shape"));
  EXPECT_THAT(tile(norm({3, 8}, {3, 8}, {2}), chip, tiling).message(), HasSubstr("mean has shape"));
}

Call with_layout(Call call, std::size_t slot, const Dims& strides) {
  const ConstTensorView dense = call[slot];
  call.tensors[slot].emplace(dense.data, dense.dtype, dense.shape, strides);
  return call;
}

TEST(Package, PacksInputsAndRefusesOutputsWhoseStridesTilingCannotSee) {
  const Dims shape{3, 1, 8};
  const Dims row{8};
  const Dims groups{3};
  for (const Call& call :
       {call_of(ops::silu_mul, {shape, shape, shape}),
        call_of(ops::mul_no_nan, {shape, shape, shape}),
        call_of(ops::layer_norm_fwd, {shape, row, row, shape, shape, groups, groups})}) {
    for (std::size_t slot = 0; slot < call.op->tensors.size(); ++slot) {
      SCOPED_TRACE(call.op->tensors[slot].name);
      const bool is_input = slot < call.op->inputs;
      const bool is_vector = call[slot].shape.rank() == 1;
      const Dims expanded = is_vector ? Dims{0} : Dims{0, 8, 1};
      const Dims sliced = is_vector ? Dims{2} : Dims{16, 8, 1};

      const Call dense = with_layout(call, slot, is_vector ? Dims{1} : Dims{8, 77, 1});
      EXPECT_TRUE(check(dense, false).ok() && !needs_packing(dense, false));
      const Call seen = with_layout(call, slot, is_input ? expanded : sliced);
      EXPECT_TRUE(check(seen, true).ok() && !needs_packing(seen, true));
      if (is_input) {
        for (const Dims& strides : {expanded, sliced}) {
          const Call unseen = with_layout(call, slot, strides);
          EXPECT_TRUE(check(unseen, false).ok() && needs_packing(unseen, false));
        }
      } else {
        EXPECT_THAT(
            check(with_layout(call, slot, sliced), false).message(),
            testing::AllOf(HasSubstr(call.op->tensors[slot].name), HasSubstr("a dense tensor")));
      }
    }
  }
}

TEST(Package, InfersKnownAndUnknownShapes) {
  core::OutputShapes shapes;
  const auto broadcast = [&](const Dims& a, const Dims& b) {
    EXPECT_TRUE(succeeds(infer_shapes(call_of(ops::mul_no_nan, {a, b}), shapes)));
    return shapes[0].dims;
  };
  EXPECT_EQ(broadcast({4, 1}, {3}), (Dims{4, 3}));
  EXPECT_EQ(broadcast({-1, -1, 1, 5}, {7, -1, -1}), (Dims{-1, 7, -1, 5}));
  EXPECT_EQ(broadcast({3}, {-2}), Dims{-2});
  EXPECT_FALSE(infer_shapes(call_of(ops::silu_mul, {Dims{2}, Dims{3}}), shapes).ok());

  Call call = call_of(ops::layer_norm_fwd, {Dims{3, 8}, Dims{8}});
  call.options = ops::norm_call({}, {}, {.group_size = 4, .is_rms_norm = true}).options;
  ASSERT_TRUE(succeeds(infer_shapes(call, shapes)));
  EXPECT_EQ(std::tuple(shapes[0].dims, shapes[1].dims, shapes[2].dims),
            std::tuple(Dims{3, 8}, Dims{0}, Dims{6}));
  ASSERT_TRUE(succeeds(infer_shapes(call_of(ops::layer_norm_fwd, {Dims{-1, 8}, Dims{8}}), shapes)));
  EXPECT_EQ(std::tuple(shapes[0].dims, shapes[1].dims), std::tuple(Dims{-1, 8}, Dims{-1}));
}

}  // namespace
}  // namespace fusedops::tests
