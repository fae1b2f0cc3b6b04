// The calls that pick, transpose, broadcast and sort, and those that carve up memory.

#include <algorithm>

#include "support.h"

namespace {

using namespace kit;

// The first is the example on CANN's page.
ARCH_TEST(GatherMask, KeepsByAFixedPatternOrByBits) {
  uint64_t kept = 0;
  const auto odd = [&](auto dst, auto src) {
    GatherMask(dst, src, 2, false, 0, {1, 2, 8, 0}, kept);
  };
  const std::vector<uint16_t> evens = result_of<uint16_t>(128, odd, counting<uint16_t>(256, 1));
  EXPECT_EQ(kept, 128U);
  for (int i = 0; i < 128; ++i) EXPECT_EQ(evens[i], 2 * i + 2);

  const auto by_bits = [&](auto dst, auto src, auto bits) {
    GatherMask(dst, src, bits, true, 70, {1, 2, 10, 0}, kept);
  };
  EXPECT_THAT(result_of<float>(6, by_bits, counting<float>(160), std::vector<uint32_t>{9, 0, 0x60}),
              ElementsAre(0, 3, 69, 80, 83, 149));
  EXPECT_EQ(kept, 6U);
}

ARCH_TEST(Gatherb, MovesWholeBlocks) {
  const auto gather = [](auto... tensors) { Gatherb(tensors..., 1, {1, 8}); };
  const auto result = result_of<uint32_t>(64, gather, counting<uint32_t>(64),
                                          std::vector<uint32_t>{224, 0, 32, 32, 0, 0, 0, 64});
  EXPECT_THAT((std::vector{result[0], result[9], result[31], result[63]}),
              ElementsAre(56, 1, 15, 23));
}

// Sixteen rows of `columns`, by TransDataTo5HD.
template <typename T>
void expect_transposed(uint32_t columns) {
  constexpr uint32_t per_block = 32 / sizeof(T);
  const auto kernel = [&](auto dst, auto src) {
    std::array<LocalTensor<T>, 16> to;
    std::array<LocalTensor<T>, 16> from;
    for (uint32_t row = 0; row < 16; ++row) {
      to[row] = dst[row * per_block];
      from[row] = src[row * columns];
    }
    TransDataTo5HD(to.data(), from.data(), {false, false, columns / per_block, 16, 1});
  };
  const std::vector<T> result = result_of<T>(16 * columns, kernel, counting<T>(16 * columns));
  for (uint32_t i = 0; i < result.size(); ++i) {
    ASSERT_EQ(result[i], static_cast<T>(i % 16 * columns + i / 16));
  }
}

ARCH_TEST(Transpose, BySixteenBlocks) {
  expect_transposed<int16_t>(48);
  expect_transposed<int32_t>(24);
  const auto square = result_of<int16_t>(
      256, [](auto dst, auto src) { Transpose(dst, src); }, counting<int16_t>(256));
  EXPECT_THAT((std::vector{square[1], square[16], square[254]}), ElementsAre(16, 1, 239));
}

ARCH_TEST(Transpose, OfBytesTakesHalfOfEachBlock) {
  const auto kernel = [](auto dst, auto src) {
    std::array<uint64_t, 16> to{};
    std::array<uint64_t, 16> from{};
    for (uint32_t row = 0; row < 16; ++row) {
      to[row] = reinterpret_cast<uint64_t>(dst.GetPhyAddr(32 * row));
      from[row] = reinterpret_cast<uint64_t>(src.GetPhyAddr(32 * row));
    }
    TransDataTo5HD<uint8_t>(to.data(), from.data(), {false, true, 1, 0, 0});
  };
  const auto result = result_of<uint8_t>(8, kernel, counting<uint8_t>(512));
  EXPECT_THAT(result, ElementsAre(16, 48, 80, 112, 144, 176, 208, 240));
}

ARCH_TEST(Transpose, MovesChannelsLast) {
  const auto kernel = [](auto dst, auto src) {
    Transpose(dst, src, slot<uint8_t>(4), {2, 3, 1, 2, TransposeType::TRANSPOSE_NCHW2NHWC});
  };
  EXPECT_THAT(result_of<float>(12, kernel, counting<float>(12)),
              ElementsAre(0, 2, 4, 1, 3, 5, 6, 8, 10, 7, 9, 11));
}

ARCH_TEST(Broadcast, AlongEitherAxis) {
  const auto along = [](auto axis, std::array<uint32_t, 2> to, std::array<uint32_t, 2> from) {
    const auto kernel = [&](auto dst, auto src) {
      Broadcast<float, 2, axis>(dst, src, to.data(), from.data());
    };
    return result_of<float>(to[0] * to[1], kernel, counting<float>(from[0] * from[1], 1));
  };
  EXPECT_THAT(along(Std::Int<1>(), {2, 3}, {2, 1}), ElementsAre(1, 1, 1, 2, 2, 2));
  EXPECT_THAT(along(Std::Int<0>(), {2, 8}, {1, 8}),
              ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 1, 2, 3, 4, 5, 6, 7, 8));
  expect_twins(Kind::out_of_bounds, [](bool mended) {
    const std::array<uint32_t, 2> to{mended ? 2U : 3U, 8};
    const std::array<uint32_t, 2> from{1, 8};
    FAULTY(Broadcast<float, 2, 0>(slot<float>(0, 16), slot<float>(1), to.data(), from.data()));
  });
}

#if __NPU_ARCH__ == 3510
ARCH_TEST(Broadcast, InAnyRank) {
  const auto kernel = [](auto dst, auto src) {
    const std::array<uint32_t, 3> to{2, 2, 3};
    const std::array<uint32_t, 3> from{2, 1, 3};
    BroadcastTiling tiling{};
    GetBroadcastTilingInfo<int64_t>(3, to.data(), from.data(), false, tiling);
    Broadcast(dst, src, to.data(), from.data(), &tiling);
  };
  EXPECT_THAT(result_of<int64_t>(12, kernel, counting<int64_t>(6)),
              ElementsAre(0, 1, 2, 0, 1, 2, 3, 4, 5, 3, 4, 5));
}

ARCH_TEST(Interleave, AndItsInverse) {
  const auto zip = [](auto dst, auto a, auto b) { Interleave(slot<float>(4), dst, a, b, 4); };
  EXPECT_THAT(result_of<float>(4, zip, counting<float>(4), counting<float>(4, 10)),
              ElementsAre(2, 12, 3, 13));
  const auto unzip = [](auto dst, auto src) { DeInterleave(slot<float>(4), dst, src, 8); };
  EXPECT_THAT(result_of<float>(4, unzip, counting<float>(8)), ElementsAre(1, 3, 5, 7));
}

ARCH_TEST(Scatter, TakesOffsetsInBytes) {
  const auto scatter = [](auto... tensors) { Scatter(tensors..., 0, 3); };
  EXPECT_THAT(result_of<float>(3, scatter, Floats{1, 2, 3}, std::vector<uint32_t>{8, 0, 4}),
              ElementsAre(2, 3, 1));
}
#endif

// Has each of its scores many times.
Floats scores(int count) {
  Floats values;
  for (int i = 0; i < count; ++i) values.push_back(static_cast<float>(i * 37 % 23));
  return values;
}

std::vector<uint32_t> falling_order(const Floats& values) {
  std::vector<uint32_t> order = counting<uint32_t>(static_cast<int>(values.size()));
  std::ranges::sort(order, {}, [&](uint32_t i) { return std::pair(-values[i], i); });
  return order;
}

template <typename T>
void expect_sorted() {
  const Floats values = scores(128);
  const std::vector<T> typed(values.begin(), values.end());
  const auto in_steps = [](auto dst, auto src, auto index) {
    const LocalTensor<T> runs = slot<T>(3);
    const uint32_t run = GetSortLen<T>(32);
    const std::array<uint16_t, 4> lengths{32, 32, 32, 32};
    Sort32(runs, src, index, 4);
    PipeBarrier<PIPE_V>();
    MrgSort(slot<T>(4), {runs, runs[run], runs[2 * run], runs[3 * run]},
            {lengths.data(), false, 15, 1});
    PipeBarrier<PIPE_V>();
    Extract(slot<T>(5), dst, slot<T>(4), 4);
    EXPECT_THAT(read(slot<T>(5), 1), ElementsAre(22.0F));
  };
  EXPECT_EQ(result_of<uint32_t>(128, in_steps, typed, counting<uint32_t>(128)),
            falling_order(values));
  const auto at_once = [](auto dst, auto src, auto index) {
    Sort<T, true>(slot<T>(4), src, index, slot<T>(3), 4);
    Extract(slot<T>(5), dst, slot<T>(4), 4);
  };
  EXPECT_EQ(result_of<uint32_t>(128, at_once, typed, counting<uint32_t>(128)),
            falling_order(values));
}

ARCH_TEST(Sort, IsStableWithTheHighestFirst) {
  expect_sorted<float>();
  expect_sorted<half>();
}

ARCH_TEST(Sort, AMergeCanStopAtTheEndOfAList) {
  const auto kernel = [](auto dst, auto a, auto b) {
    const std::array<uint16_t, 4> lengths{3, 2};
    std::array<uint32_t, 4> taken{};
    MrgSort<float, true>(dst, {a, b, a, a}, lengths.data(), taken.data(), 3, 1);
    EXPECT_THAT(taken, ElementsAre(1, 2, 0, 0));
  };
  EXPECT_THAT(result_of<float>(6, kernel, Floats{9, 0, 5, 0, 1, 0}, Floats{8, 0, 7, 0}),
              ElementsAre(9, 0, 8, 0, 7, 0));
}

ARCH_TEST(Sort, TopKPadsEachRowsResultsToABlock) {
  const Floats values = scores(64);
  for (const bool largest : {true, false}) {
    const auto kernel = [&](auto dst, auto src) {
      Duplicate(dst, -1, 16);
      PipeBarrier<PIPE_V>();
      TopK(slot<float>(3), dst, src, {}, {}, slot<uint8_t>(4), 2, {}, {2, 32, 20}, largest);
    };
    const std::vector<int32_t> places = result_of<int32_t>(10, kernel, values);
    const std::vector<uint32_t> second = falling_order({values.begin() + 32, values.begin() + 52});
    EXPECT_EQ(places[2], -1);
    EXPECT_EQ(places[8], largest ? second[0] : second[19]);
    EXPECT_EQ(places[9], largest ? second[1] : second[18]);
  }
}

ARCH_TEST(Fill, WritesExactlyItsCount) {
  const Gm<int8_t> bytes(100'000);
  run_clean([&] {
    const TPipe pipe;
    InitOutput<int8_t>(bytes.at(1), 99'990, -3);
    InitOutput<int8_t>(bytes.at(99'991), 8, -3);
  });
  EXPECT_EQ(std::ranges::count(bytes.values(), -3), 99'998);
  EXPECT_EQ(bytes.values().front() | bytes.values().back(), 0);
}

ARCH_TEST(Pools, ShareMemoryAndStartAgainAfterReset) {
  expect_twins(Kind::out_of_bounds, [](bool mended) {
    TPipe pipe;  // NOLINT(misc-const-correctness): CANN's InitBufPool is not const.
    TBufPool<TPosition::VECCALC> first;
    TBufPool<TPosition::VECCALC> second;
    pipe.InitBufPool(first, 64);
    pipe.InitBufPool(second, 64, first);
    TBuf<> buffer;
    second.InitBuffer(buffer, 64);
    TQue<TPosition::VECIN, 1> queue;
    for (int pass = 0; pass < (mended ? 40 : 2); ++pass) {
      FAULTY(first.InitBuffer(queue, 2, 32));
      const LocalTensor<float> tensor = queue.AllocTensor<float>();
      EXPECT_EQ(tensor.GetPhyAddr() == buffer.AllocTensor<float>().GetPhyAddr(),
                mended || pass == 0);
      queue.FreeTensor(tensor);
      if (mended) first.Reset();
    }
  });
}

ARCH_TEST(TensorLists, GiveEachTensorAndItsShape) {
  const Gm<float> second(6);
  const Gm<uint64_t> list(
      {56, 2, 4, 5, 2 + (1ULL << 32), 2, 3, 0, reinterpret_cast<uint64_t>(second.data())});
  expect_twins(Kind::bad_parameter, [&](bool mended) {
    const ListTensorDesc tensors(list.data());
    std::array<uint64_t, 2> shape{};
    TensorDesc<float> desc;
    desc.SetShapeAddr(shape.data());
    FAULTY(tensors.GetDesc(desc, mended ? 1 : 2));
    EXPECT_EQ(desc.GetDataPtr(), second.data());
    EXPECT_EQ(desc.GetDataObj().GetSize(), 6U);
  });
}

}  // namespace
