// Tiling alone, so also for problems too large to run.

#include "ascend/op_host/tiling.h"

#include <rapidcheck.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "ascend/op_host/walk.h"
#include "core/shape.h"
#include "tests/support.h"

namespace fusedops::tests {
namespace {

using namespace ascend;

class TilingOn : public testing::TestWithParam<int> {
 protected:
  static bool is_2201() { return GetParam() == 2201; }
  static Chip chip() { return is_2201() ? Chip{2201, 40, 188160} : Chip{3510, 64, 253952}; }
  static Chip any_chip() {
    return {GetParam(), static_cast<int>(between(1, 72)),
            static_cast<int>(between(2048, chip().ub_bytes / 32) * 32)};
  }
};
INSTANTIATE_TEST_SUITE_P(Arch, TilingOn, testing::Values(2201, 3510),
                         testing::PrintToStringParamName());

// Tiling never follows a pointer.
TensorView view(DType dtype, const Dims& shape) {
  static float nowhere = 0;
  return {&nowhere, dtype, shape};
}

Tiling<GateTiling> binary(const Dims& a, const Dims& b, const Chip& chip) {
  const DType type = DType::bfloat16;
  const TensorView out = view(type, core::broadcast(a, b).value_or(Dims{}));
  return tile_gate(ops::fold_gate(core::Call(ops::silu_mul, {view(type, a), view(type, b), out})),
                   chip);
}

Tiling<LayerNormTiling> gated_rms(std::int64_t rows, std::int64_t n, const Chip& chip,
                                  std::int64_t group = -1) {
  const TensorView x = view(DType::bfloat16, {rows, n});
  const LayerNormOutputs out{x, {}, view(DType::float32, {rows})};
  return tile_norm(ops::fold_norm(ops::norm_call({x, view(x.dtype, {n}), {}, x}, out,
                                                 {.group_size = group, .is_rms_norm = true})),
                   chip);
}

TEST_P(TilingOn, ALargeProblemFillsEveryCoreAndMostOfUb) {
  const auto [blocks, key, data] = binary({2048, 17408}, {2048, 17408}, chip());
  EXPECT_EQ(blocks, chip().vector_cores);
  EXPECT_EQ(key, 2);
  EXPECT_EQ(data.walk.tiles.extent % blocks, 0);
  EXPECT_GT(ub_bytes(data), 0.75 * chip().ub_bytes);
  EXPECT_GT(ub_bytes(gated_rms(98304, 128, chip()).data), 0.75 * chip().ub_bytes);
}

TEST_P(TilingOn, ASmallProblemUsesFewCores) {
  EXPECT_EQ(binary({1000}, {1000}, chip()).blocks, 1);
  EXPECT_EQ(binary({17408}, {17408}, chip()).blocks, is_2201() ? 7 : 14);
  EXPECT_EQ(gated_rms(48, 128, chip()).blocks, 6);
}

TEST_P(TilingOn, ManyTinyGroupsUseSeveralCores) { EXPECT_GT(gated_rms(1000, 4, chip()).blocks, 3); }

TEST_P(TilingOn, OnlyLargeInputsThatAreReadOnceSkipL2) {
  const auto skips = [](const GateTiling& t) { return std::pair(t.a.skips_l2, t.b.skips_l2); };
  EXPECT_EQ(skips(binary({2048, 17408}, {2048, 17408}, chip()).data), std::pair(1U, 1U));
  EXPECT_EQ(skips(binary({2048, 17408}, {17408}, chip()).data), std::pair(1U, 0U));
  EXPECT_EQ(skips(binary({32, 17408}, {32, 17408}, chip()).data), std::pair(0U, 0U));
  EXPECT_EQ(gated_rms(1 << 20, 128, chip()).data.z.skips_l2, 1);
  EXPECT_EQ(gated_rms(128, 1 << 20, chip()).data.x.skips_l2, 0);
}

TEST(Split, SpreadsItsLongerPartsEvenly) {
  const Split rows = split(512, 1, 320);
  for (std::int64_t part = 0; part < 320; part += 5) {
    EXPECT_NEAR(rows.begin(part + 5) - rows.begin(part), 8, 1);
  }
}

TEST_P(TilingOn, BroadcastsHaveStrideZero) {
  const GateTiling t = binary({7, 1, 4096}, {512, 1}, chip()).data;
  EXPECT_EQ(std::tuple(t.walk.columns.extent, t.walk.rows.extent, t.walk.outer[0]),
            std::tuple(4096, 512, 7));
  EXPECT_EQ(std::tuple(t.a.strides.column, t.a.strides.row, t.a.strides.outer[0]),
            std::tuple(1, 0, 4096));
  EXPECT_EQ(std::tuple(t.b.strides.column, t.b.strides.row, t.b.strides.outer[0]),
            std::tuple(0, 1, 0));
}

TEST_P(TilingOn, TinyRowsAreJoinedManyToATile) {
  for (const Dims& other : {Dims{3}, Dims{200003, 1}}) {
    const Walk walk = binary({200003, 3}, other, chip()).data.walk;
    EXPECT_EQ(walk.pitch, 3);
    EXPECT_GT(walk.rows.length(0), 500);
  }
  EXPECT_EQ(binary({30000, 2, 3}, {30000, 1, 3}, chip()).data.walk.rows.extent, 30000);
}

TEST_P(TilingOn, ShortRowsAreCutOnBlocks) {
  EXPECT_EQ(binary({20003, 3}, {3}, chip()).data.walk.rows.begin(1) * 3 * 2 % block_bytes, 0);
  EXPECT_EQ(gated_rms(20003, 3, chip()).data.walk.rows.begin(1) * 3 * 2 % block_bytes, 0);
}

TEST_P(TilingOn, SlicedHeadsStillFillATile) {
  TensorView x = view(DType::bfloat16, {2000, 16, 128});
  const TensorView y = x;
  x.strides[0] = std::int64_t{48} * 128;
  const auto problem =
      ops::fold_norm(ops::norm_call({x, view(x.dtype, {128})}, {y}, {.is_rms_norm = true}));
  EXPECT_GT(tile_norm(problem, chip()).data.walk.rows.length(0), 64);
}

TEST_P(TilingOn, TheNormStreamsOnlyWhatDoesNotFit) {
  EXPECT_GT(gated_rms(98304, 128, chip()).data.walk.rows.length(0), 32);
  EXPECT_EQ(gated_rms(2048, 5120, chip()).data.walk.columns.parts, 1);
  EXPECT_GT(gated_rms(2, std::int64_t{1} << 40, chip()).data.walk.columns.parts, 1 << 20);
  // A tile's groups share their weights, unless there is only one row to take them from.
  EXPECT_EQ(gated_rms(2048, 8192, chip(), 1024).data.weight.strides.row, 0);
  EXPECT_EQ(gated_rms(1, 1 << 20, chip(), 128).data.weight.strides.row, 128);
}

/// Up to 2^50 elements, with extents of every order of magnitude.
Dims any_shape() {
  std::vector<std::int64_t> shape(between(1, one_in(4) ? max_rank : 3));
  std::int64_t bits_left = one_in(4) ? 50 : 24;
  for (std::int64_t& extent : shape) {
    const std::int64_t bits =
        between(0, one_in(2) ? bits_left : std::min<std::int64_t>(bits_left, 7));
    bits_left -= bits;
    extent = between(1, std::int64_t{1} << bits);
  }
  std::rotate(shape.begin(), shape.begin() + between(0, std::ssize(shape) - 1), shape.end());
  return shape;
}

TensorView any_view(DType dtype, const Dims& shape, bool broadcasts, std::int64_t most_step) {
  TensorView tensor = view(dtype, shape);
  std::int64_t stride = one_in(6) ? most_step : 1;
  for (std::size_t axis = shape.rank(); axis-- > 0;) {
    const bool is_broadcast = broadcasts && one_in(4);
    tensor.strides[axis] = is_broadcast ? 0 : stride;
    if (!is_broadcast) stride = stride * shape[axis] + (one_in(4) ? 1 : 0);
  }
  return tensor;
}

DType any_dtype() { return *rc::gen::element(DType::float32, DType::float16, DType::bfloat16); }

void check_split(const Split& split) {
  RC_ASSERT(split.begin(0) == 0 && split.parts >= 1 && split.begin(split.parts) == split.extent);
  for (const std::int64_t part : {std::int64_t{0}, between(0, split.parts - 1), split.parts - 1}) {
    RC_ASSERT(split.begin(part) % split.unit == 0);
    RC_ASSERT(split.length(part) > 0 && split.length(part) <= split.length(0));
  }
}

/// What holds for every launch. A norm's tile has all the chunks of its groups.
template <class Data>
void check_launch(const Tiling<Data>& tiling, const Chip& chip, std::int64_t elements, DType dtype,
                  bool whole_rows) {
  const Walk& walk = tiling.data.walk;
  const std::int64_t size = element_size(dtype);
  RC_ASSERT(ub_bytes(tiling.data) <= chip.ub_bytes);
  RC_ASSERT(std::cmp_equal(tiling.blocks, walk.tiles.parts) &&
            walk.tiles.parts <= chip.vector_cores);

  // The axes multiply to the output, their parts partition them, and the blocks partition the
  // tiles.
  RC_ASSERT(walk.columns.extent * walk.rows.extent * walk.planes.extent == elements);
  for (const Split* split : {&walk.columns, &walk.rows, &walk.planes, &walk.tiles}) {
    check_split(*split);
  }
  RC_ASSERT(walk.tiles.extent ==
            (whole_rows ? 1 : walk.columns.parts) * walk.rows.parts * walk.planes.parts);
  RC_ASSERT(walk.columns.unit * size == line_bytes);

  // A tile of several rows has whole ones, and one of several planes has whole ones.
  const Tile tile = largest_tile(walk);
  RC_ASSERT(tile.rows == 1 || walk.columns.parts == 1);
  RC_ASSERT(tile.planes == 1 || (walk.rows.parts == 1 && walk.columns.parts == 1));
  RC_ASSERT(walk.span(tile) * size <= tiling.data.y.buffer_bytes);
  RC_ASSERT(tile.rows <= max_bursts && walk.plane_pitch * size % block_bytes == 0);

  const std::int64_t block = between(0, walk.tiles.parts - 1);
  std::int64_t share = 0;
  for (std::int64_t i = walk.tiles.begin(block); i < walk.tiles.begin(block + 1) && share < 1024;
       ++i) {
    const Tile part = walk.tile(i);
    // A short row can cost as much as a whole repeat.
    share += std::max<std::int64_t>(whole_rows ? walk.columns.extent : part.columns, 64) *
             part.rows * part.planes * size;
  }
  RC_ASSERT(tiling.blocks == 1 || share >= 256 * 4);
}

void check_gaps(const Walk& walk, const Strides& strides, std::int64_t size) {
  if (walk.rows.length(0) == 1 || strides.row == 0) return;
  const std::int64_t gap = (strides.row - (strides.column == 1 ? walk.columns.extent : 1)) * size;
  RC_ASSERT(std::in_range<std::uint32_t>(gap));
}

TEST_P(TilingOn, AnyElementwiseProblem) {
  check_property([] {
    const Chip chip = any_chip();
    const DType dtype = any_dtype();
    const Dims shape = any_shape();
    const TensorView a = any_view(dtype, shape, true, 3);
    const TensorView b = any_view(dtype, shape, true, 3);
    const core::Operator& op = *all_gates()[between(0, std::ssize(all_gates()) - 1)];
    const auto problem = ops::fold_gate(core::Call(op, {a, b, any_view(dtype, shape, false, 2)}));
    const auto tiling = tile_gate(problem, chip);
    const GateTiling& t = tiling.data;
    check_launch(tiling, chip, problem.loops.size(), dtype, false);
    for (const Strides* strides : {&t.a.strides, &t.b.strides, &t.y.strides}) {
      check_gaps(t.walk, *strides, element_size(dtype));
    }
    RC_ASSERT(t.y.strides.column <= 1);
    for (const InputPlan* input : {&t.a, &t.b}) {
      RC_ASSERT(!is_2201() || input->strides.column <= (input->takes_evens != 0 ? 2 : 1));
    }

    // The last element of the last tile is the last of the tensor, however far that is.
    const Tile last = t.walk.tile(t.walk.tiles.extent - 1);
    const std::int64_t end = t.walk.offset(t.a.strides, last, last.planes - 1) +
                             (last.rows - 1) * t.a.strides.row +
                             (last.columns - 1) * t.a.strides.column;
    std::int64_t expected = 0;
    for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
      expected += (shape[axis] - 1) * a.strides[axis];
    }
    RC_ASSERT(end == expected);
  });
}

TEST_P(TilingOn, AnyNorm) {
  check_property([] {
    const Chip chip = any_chip();
    const DType dtype = any_dtype();
    const Dims shape = any_shape();
    const std::int64_t n = shape[shape.rank() - 1];
    const LayerNormOptions options{.group_size = n / std::gcd(n, between(1, 64)),
                                   .norm_before_gate = one_in(2),
                                   .is_rms_norm = one_in(2)};
    const DType weight_type = one_in(2) ? dtype : DType::float32;
    const bool has_bias = one_in(2);
    const bool has_z = one_in(2);
    const auto problem_of = [&](const Dims& dims) {
      LayerNormInputs in{any_view(dtype, dims, true, 1), any_view(weight_type, {n}, true, 1)};
      if (has_bias) in.bias = any_view(weight_type, {n}, true, 1);
      if (has_z) in.z = any_view(dtype, dims, true, 1);
      const TensorView statistic = any_view(DType::float32, {2}, false, 2);
      return ops::fold_norm(
          ops::norm_call(in, {any_view(dtype, dims, false, 1), statistic, statistic}, options));
    };
    const ops::LayerNormProblem problem = problem_of(shape);
    const auto tiling = tile_norm(problem, chip);
    const LayerNormTiling& t = tiling.data;
    check_launch(tiling, chip, problem.loops.size() * problem.width, dtype, true);
    for (const Strides* strides : {&t.x.strides, &t.z.strides, &t.y.strides}) {
      check_gaps(t.walk, *strides, element_size(dtype));
    }
    check_gaps(t.walk, t.rstd.strides, sizeof(float));
    RC_ASSERT(t.walk.planes.length(0) == 1 && (!is_2201() || t.walk.rows.length(0) <= 255 * 8));

    // The order of a group's sums depends on neither the other rows nor the strides.
    RC_ASSERT(tile_norm(problem_of({n}), chip).data.walk.columns.parts == t.walk.columns.parts);
  });
}

}  // namespace
}  // namespace fusedops::tests
