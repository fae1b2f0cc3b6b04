#include <gmock/gmock.h>

#include "core/call.h"
#include "fusedops/ops.h"
#include "ops/gate/gate.h"
#include "ops/norm/norm.h"

namespace fusedops::core {
namespace {

using Loops = std::vector<std::vector<std::int64_t>>;

/// Each loop as its extent, then its strides.
template <std::size_t N>
Loops list(const LoopNest<N>& nest) {
  Loops loops;
  for (std::size_t level = 0; level < nest.depth(); ++level) {
    loops.push_back({nest[level].extent});
    loops.back().insert(loops.back().end(), nest[level].stride.begin(), nest[level].stride.end());
  }
  return loops;
}

TensorView view(const Dims& shape) { return {nullptr, DType::float32, shape}; }
TensorView view(const Dims& shape, const Dims& strides) {
  return {nullptr, DType::float32, shape, strides};
}

Loops fold(const TensorView& a, const TensorView& b, const TensorView& out) {
  return list(ops::fold_gate(Call(ops::silu_mul, {a, b, out})).loops);
}

TEST(BroadcastShape, IsNumPysOrNone) {
  EXPECT_EQ(broadcast_shape({4, 1}, {3}), (Dims{4, 3}));
  EXPECT_EQ(broadcast_shape({4}, {3}), std::nullopt);
}

TEST(Fold, DenseTensorsNeedOneLoop) {
  const TensorView x = view({2, 1, 3, 4});
  EXPECT_EQ(fold(x, x, x), (Loops{{24, 1, 1, 1}}));
  EXPECT_EQ(fold(x, view({}), x), (Loops{{24, 1, 1, 0}}));
}

TEST(Fold, TensorsPermutedAlikeNeedOneLoop) {
  const TensorView x = view({2, 3, 4}, {1, 8, 2});
  EXPECT_EQ(fold(x, x, x), (Loops{{24, 1, 1, 1}}));
}

TEST(Fold, ABroadcastSplitsLoopsOnlyWhereItStarts) {
  const TensorView x = view({2, 3, 4, 5});
  EXPECT_EQ(fold(x, view({4, 5}), x), (Loops{{20, 1, 1, 1}, {6, 20, 20, 0}}));
  EXPECT_EQ(fold(view({2, 3, 1, 1}), x, x), (Loops{{20, 1, 0, 1}, {6, 20, 1, 20}}));
}

TEST(Fold, TheNormLoopsOverGroupsThenRows) {
  const TensorView x = view({2, 3, 8}, {48, 16, 1});
  const ops::LayerNormProblem problem =
      ops::fold_norm(ops::norm_call({x, view({8})}, {view({2, 3, 8})}, {.group_size = 4}));
  EXPECT_EQ(list(problem.loops), (Loops{{2, 4, 4, 0, 0, 6, 1}, {6, 8, 16, 0, 0, 1, 0}}));
}

}  // namespace
}  // namespace fusedops::core
