// Which elements the copies and the vector calls take, and where they put them.

#include "support.h"

namespace {

using namespace kit;
using Ints = std::vector<int32_t>;

// Slot 0, filled with -1 so that a test sees what was left alone.
template <typename T = int32_t>
LocalTensor<T> marked() {
  return slot_of(0, std::vector<T>(512, -1));
}

// The first element of each block.
template <typename T>
std::vector<T> block_heads(const LocalTensor<T>& tensor, int blocks) {
  std::vector<T> heads;
  heads.reserve(blocks);
  for (int i = 0; i < blocks; ++i) heads.push_back(read(tensor[i * 32 / sizeof(T)], 1)[0]);
  return heads;
}

ARCH_TEST(Copy, GapsCountBlocksFromEndToStart) {
  const Gm<int32_t> x(counting<int32_t>(64));
  run_clean([&] {
    const auto dst = marked();
    DataCopy(dst, x.at(1), DataCopyParams(2, 2, 1, 2));
    EXPECT_THAT(block_heads(dst, 7), ElementsAre(1, 9, -1, -1, 25, 33, -1));
    DataCopy(slot<int32_t>(1), dst, DataCopyParams(2, 1, 3, 0));
    EXPECT_THAT(block_heads(slot<int32_t>(1), 2), ElementsAre(1, 25));
  });
}

ARCH_TEST(Copy, WithTheChecksOffARemainderIsDropped) {
  const Gm<int32_t> y(Ints(12, -1));
  run([&] { DataCopy(y.at(), slot_of(0, Ints(12, 5)), 12); }, 1, {.checks = false});
  EXPECT_THAT(y.values(), ElementsAre(5, 5, 5, 5, 5, 5, 5, 5, -1, -1, -1, -1));
}

ARCH_TEST(Copy, InboundPadding) {
  const Gm<int32_t> x(counting<int32_t>(16, 1));
  const auto padded = [&](const DataCopyPadExtParams<int32_t>& pad) {
    DataCopyPad(marked(), x.at(), {2, 12, 4, 0, 0}, pad);
    return read(slot<int32_t>(0), 17);
  };
  run_clean([&] {
    // With no padding asked for, the filler is the burst's first element whatever the value.
    EXPECT_THAT(padded({true, 0, 0, 9}),
                ElementsAre(1, 2, 3, 1, 1, 1, 1, 1, 5, 6, 7, 5, 5, 5, 5, 5, -1));
    EXPECT_THAT(padded({true, 1, 0, 9}),
                ElementsAre(9, 1, 2, 3, 9, 9, 9, 9, 9, 5, 6, 7, 9, 9, 9, 9, -1));
    SetPadValue<int32_t>(0);
    EXPECT_THAT(padded({false, 0, 1, 9}),
                ElementsAre(1, 2, 3, 0, 0, 0, 0, 0, 5, 6, 7, 0, 0, 0, 0, 0, -1));
  });
}

ARCH_TEST(Copy, OutboundBurstsAreExact) {
  const Gm<int32_t> y(Ints(8, -1));
  run_clean(
      [&] { DataCopyPad(y.at(1), slot_of(0, counting<int32_t>(24)), DataCopyParams(2, 8, 1, 4)); });
  EXPECT_THAT(y.values(), ElementsAre(-1, 0, 1, -1, 16, 17, -1, -1));
}

#if __NPU_ARCH__ == 3510
ARCH_TEST(Copy, CompactBurstsAndNegativeGaps) {
  const Gm<int32_t> x(counting<int32_t>(16, 1));
  run_clean([&] {
    DataCopyPad<int32_t, PaddingMode::Compact>(marked(), x.at(), {2, 12, -12, 0, 0},
                                               {true, 0, 0, 9});
    EXPECT_THAT(read(slot<int32_t>(0), 9), ElementsAre(1, 2, 3, 1, 2, 3, 9, 9, -1));
  });
}

ARCH_TEST(Copy, LoopMode) {
  const Gm<int32_t> x(counting<int32_t>(128));
  run_clean([&] {
    SetLoopModePara({2, 2, 40, 32, 400, 96}, DataCopyMVType::OUT_TO_UB);
    DataCopy(marked(), x.at(), 8);
    EXPECT_THAT(block_heads(slot<int32_t>(0), 5), ElementsAre(0, 10, -1, 100, 110));
    ResetLoopModePara(DataCopyMVType::OUT_TO_UB);
    DataCopy(marked(), x.at(), 8);
    EXPECT_THAT(block_heads(slot<int32_t>(0), 2), ElementsAre(0, -1));
  });
}

ARCH_TEST(Copy, ManyDimensions) {
  const Gm<int32_t> x(counting<int32_t>(6, 1));
  run_clean([&] {
    NdDmaDci();
    const NdDmaParams<int32_t, 2> transpose{{{3, 1}, {1, 2}, {2, 3}}, 0};
    DataCopy(marked(), x.at(), transpose);
    EXPECT_THAT(read(slot<int32_t>(0), 7), ElementsAre(1, 4, 2, 5, 3, 6, -1));

    const MultiCopyParams<int32_t, 2> broadcast{{{0, 1}, {1, 4}, {2, 2}, {1, 0}, {0, 1}}, 9};
    DataCopy(marked(), x.at(), broadcast);
    EXPECT_THAT(read(slot<int32_t>(0), 12), ElementsAre(9, 1, 1, -1, 9, 2, 2, -1, 9, 9, 9, -1));

    static constexpr NdDmaConfig nearest{true, 1, 2};
    DataCopy<int32_t, 1, nearest>(marked(), x.at(), {{{1}, {1}, {3}}, 9});
    EXPECT_THAT(read(slot<int32_t>(0), 7), ElementsAre(1, 1, 2, 3, 3, 3, -1));
  });
  expect_twins(Kind::overlap, [&](bool mended) {
    const NdDmaParams<int32_t, 2> rows{{{1, 3}, {1, mended ? 3U : 2U}, {3, 2}}, 0};
    FAULTY(DataCopy(slot<int32_t>(0), x.at(), rows));
  });
}
#endif

ARCH_TEST(Repeats, MaskedLanesKeepTheirValue) {
  run_clean([] {
    const auto x = slot_of(1, counting<int32_t>(128));
    Adds(marked(), x, 100, 2, 2, {1, 1, 1, 8});
    EXPECT_THAT(read(slot<int32_t>(0), 11),
                ElementsAre(100, 101, -1, -1, -1, -1, -1, -1, 164, 165, -1));
    std::array<uint64_t, 2> bits{0b101, 0};
    Adds(marked(), x, 100, bits.data(), 1, {});
    EXPECT_THAT(read(slot<int32_t>(0), 4), ElementsAre(100, -1, 102, -1));
  });
}

ARCH_TEST(Repeats, BlockStridesAndBroadcasts) {
  run_clean([] {
    const auto x = slot_of(1, counting<int32_t>(256));
    Add(marked(), x, x[8], 16, 2, {2, 3, 0, 4, 1, 0});
    EXPECT_THAT(block_heads(slot<int32_t>(0), 7), ElementsAre(8, -1, 32, -1, 16, -1, 40));
  });
}

ARCH_TEST(Repeats, TheMaskRegister) {
  run_clean([] {
    const auto count_set = [] {
      Duplicate<int32_t, false>(marked(), 1, MASK_PLACEHOLDER, 2, 1, 8);
      const Ints values = read(slot<int32_t>(0), 512);
      return std::count(values.begin(), values.end(), 1);
    };
    SetVectorMask<int32_t>(3);
    EXPECT_EQ(count_set(), 6);
    SetMaskCount();
    SetVectorMask<int32_t, MaskMode::COUNTER>(200);
    EXPECT_EQ(count_set(), 200);
  });
}

ARCH_TEST(Repeats, CastTakesItsLanesFromTheWiderType) {
  run_clean([] {
    const auto x = slot_of(1, counting<half>(256));
    Cast(marked(), x, RoundMode::CAST_RINT, 64, 2, {1, 1, 8, 8});
    EXPECT_THAT(read(slot<int32_t>(0)[63], 2), ElementsAre(63, 128));
  });
}

ARCH_TEST(Repeats, CopyInCounterModeCountsEachRepeat) {
  run_clean([] {
    const auto x = slot_of(1, counting<int32_t>(128));
    SetMaskCount();
    SetVectorMask<int32_t, MaskMode::COUNTER>(72);
    Copy<int32_t, false>(marked(), x, MASK_PLACEHOLDER, 2, {1, 1, 10, 0});
    SetMaskNorm();
    EXPECT_THAT(block_heads(slot<int32_t>(0)[64], 4), ElementsAre(64, -1, 0, 8));
  });
}

ARCH_TEST(Vector, BitOperations) {
  run_clean([] {
    const auto dst = slot<int16_t>(0);
    const auto x = slot_of<int16_t>(1, {17, -16});
    Or(dst, x, slot_of<int16_t>(2, {2, 1}), 2);
    EXPECT_THAT(read(dst, 2), ElementsAre(19, -15));
    Not(dst, x, 2);
    EXPECT_THAT(read(dst, 2), ElementsAre(-18, 15));
    ShiftLeft(dst, x, int16_t{11}, 2);
    EXPECT_THAT(read(dst, 2), ElementsAre(-30720, -32768));
    ShiftRight(dst, x, int16_t{5}, 2);
    EXPECT_THAT(read(dst, 2), ElementsAre(0, -1));
    ShiftRight(slot<uint16_t>(0), x.ReinterpretCast<uint16_t>(), uint16_t{5}, 2);
    EXPECT_THAT(read(dst, 2), ElementsAre(0, 2047));
  });
}

ARCH_TEST(Vector, FusedForms) {
  run_clean([] {
    const auto a = slot_of<float>(1, {3});
    const auto b = slot_of<float>(2, {5});
    MulAddDst(slot_of<float>(0, {2}), a, b, 1);
    EXPECT_THAT(read(slot<float>(0), 1), ElementsAre(17));
    FusedMulAdd(slot_of<float>(0, {2}), a, b, 1);
    EXPECT_THAT(read(slot<float>(0), 1), ElementsAre(11));
    LeakyRelu(slot<float>(0), slot_of<float>(1, {-4, 4}), 0.5F, 2);
    EXPECT_THAT(read(slot<float>(0), 2), ElementsAre(-2, 4));
  });
}

ARCH_TEST(Vector, SelectModes) {
  run_clean([] {
    std::vector<uint8_t> bits(16, 0);
    bits[0] = 0b01;
    bits[8] = 0b10;
    const auto mask = slot_of(3, bits);
    const auto a = slot_of(1, std::vector<float>(66, 1));
    const auto b = slot_of(2, std::vector<float>(66, 2));
    const auto dst = slot<float>(0);
    Select(dst, mask, a, b, SELMODE::VSEL_CMPMASK_SPR, 66);
    EXPECT_THAT(read(dst[64], 2), ElementsAre(1, 2));
    Select(dst, mask, a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, 66);
    EXPECT_THAT(read(dst[64], 2), ElementsAre(2, 1));
    Select(dst, mask, a, 7.0F, SELMODE::VSEL_TENSOR_SCALAR_MODE, 66);
    EXPECT_THAT(read(dst[64], 2), ElementsAre(7, 1));

    Compare(slot_of(4, counting<float>(64)), b, CMPMODE::LT, 64, {});
    GetCmpMask(mask);
    EXPECT_THAT(read(mask, 1), ElementsAre(0b11));
    Select<float, SELMODE::VSEL_CMPMASK_SPR>(dst, a, b, 1, {});
    EXPECT_THAT(read(dst, 3), ElementsAre(1, 1, 2));
  });
}

ARCH_TEST(Vector, BrcbGatherAndIndices) {
  run_clean([] {
    const auto x = slot<int32_t>(1);
    CreateVecIndex(x, 10, 100);
    EXPECT_THAT(read(x[98], 2), ElementsAre(108, 109));
    Brcb(marked(), x, 2, {2, 1});
    EXPECT_THAT(block_heads(slot<int32_t>(0)[7], 4), ElementsAre(10, 18, 11, 19));
    Gather(marked(), x, slot_of<uint32_t>(2, {396 - 4, 0, 8}), 4, 3);
    EXPECT_THAT(read(slot<int32_t>(0), 4), ElementsAre(109, 11, 13, -1));
  });
}

ARCH_TEST(Reduce, OverRepeatsBlocksAndPairs) {
  run_clean([] {
    const auto x = slot_of(1, counting<float>(128));
    const auto dst = slot<float>(0);
    ReduceRepeat<ReduceType::SUM>(marked<float>()[1], x, 3, 2, 2, 1, 8);
    EXPECT_THAT(read(dst, 5), ElementsAre(-1, 3, -1, 195, -1));
    ReduceDataBlock<ReduceType::SUM>(marked<float>(), x, 10, 1, 1, 1, 8);
    EXPECT_THAT(read(dst, 3), ElementsAre(28, 17, is_2201 ? -1 : 0));
    BlockReduceMax(marked<float>(), x, 2, 64, 1, 1, 8);  // repeatTime comes first.
    EXPECT_THAT(read(dst[7], 2), ElementsAre(63, 71));
    PairReduceSum(marked<float>(), x, 1, 64, 1, 1, 8);
    EXPECT_THAT(read(dst[30], 3), ElementsAre(121, 125, -1));
  });
}

ARCH_TEST(Reduce, ExtremesGiveTheFirstIndex) {
  run_clean([] {
    std::vector<float> values(200, 1);
    values[70] = values[150] = 4;
    values[3] = -2;
    const auto x = slot_of(1, values);
    const auto dst = slot<float>(0);
    const auto as_index = [](int32_t index) { return std::bit_cast<float>(index); };
    ReduceMax(marked<float>(), x, slot<float>(2), 200, true);
    EXPECT_THAT(read(dst, 3), ElementsAre(4, as_index(70), -1));
    ReduceMin(marked<float>(), x, slot<float>(2), 64, 3, 8);
    EXPECT_THAT(read(dst, 2), ElementsAre(-2, -1));
    WholeReduceMax(marked<float>(), x, 64, 2, 1, 1, 8, ReduceOrder::ORDER_INDEX_VALUE);
    EXPECT_THAT(read(dst, 4), ElementsAre(as_index(0), 1, as_index(6), 4));
  });
}

}  // namespace
