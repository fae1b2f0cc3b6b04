// The Reg API of 3510.

#include <cmath>

#include "support.h"

namespace {

using namespace kit;
using namespace AscendC::Reg;

template <typename T>
T* pointer(uint32_t index, uint32_t size = 8192 / sizeof(T)) {
  return slot<T>(index, size).GetPhyAddr();
}

// Slot 1 holds 1, 2, 3 and so on.
template <typename T>
T* source() {
  return slot_of(1, counting<T>(512, 1)).GetPhyAddr();
}

// Some lanes of the register r after body(r, a, b, x); a and b are the first two registers of x.
template <typename T, typename Result = T, typename Body>
std::vector<Result> lanes_after(int first, int count, Body body) {
  constexpr int lanes_in_register = GetVecLen() / sizeof(T);
  std::vector<Result> lanes;
  run_clean([&] {
    auto* const x = source<T>();
    auto* const y = pointer<Result>(0);
    __VEC_SCOPE__ {
      RegTensor<T> a;
      RegTensor<T> b;
      RegTensor<Result> result;
      MaskReg all = CreateMask<uint8_t>();
      LoadAlign(a, x);
      LoadAlign(b, x + lanes_in_register);
      body(result, a, b, x);
      StoreAlign(y, result, all);
    }
    lanes = read(slot<Result>(0)[first], count);
  });
  return lanes;
}

#define BODY(...)                                                                              \
  [&](auto& r, [[maybe_unused]] auto& a, [[maybe_unused]] auto& b, [[maybe_unused]] auto* x) { \
    __VA_ARGS__;                                                                               \
  }

template <LoadDist dist, typename T>
std::vector<T> loaded(int first, int count) {
  return lanes_after<T>(first, count, BODY(LoadAlign<T, dist>(r, x)));
}

TEST(Sim3510Reg, LoadDistributions) {
  using enum LoadDist;
  EXPECT_THAT((loaded<DIST_NORM, int32_t>(62, 2)), ElementsAre(63, 64));
  EXPECT_THAT((loaded<DIST_BRC_B32, int32_t>(62, 2)), ElementsAre(1, 1));
  EXPECT_THAT((loaded<DIST_BLK, int32_t>(7, 3)), ElementsAre(8, 1, 2));
  EXPECT_THAT((loaded<DIST_E2B_B32, int32_t>(7, 3)), ElementsAre(1, 2, 2));
  EXPECT_THAT((loaded<DIST_E2B_B16, int16_t>(15, 3)), ElementsAre(1, 2, 2));
  EXPECT_THAT((loaded<DIST_UNPACK_B16, int16_t>(124, 4)), ElementsAre(63, 0, 64, 0));
  EXPECT_THAT((loaded<DIST_UNPACK4_B8, uint8_t>(0, 5)), ElementsAre(1, 0, 0, 0, 2));
  EXPECT_THAT((loaded<DIST_US_B16, int16_t>(0, 3)), ElementsAre(1, 1, 2));
  EXPECT_THAT((loaded<DIST_DS_B16, int16_t>(126, 2)), ElementsAre(253, 255));
  EXPECT_THAT(lanes_after<int32_t>(62, 2, BODY(LoadAlign<int32_t, DIST_DINTLV_B32>(a, r, x))),
              ElementsAre(126, 128));
  EXPECT_THAT(lanes_after<int32_t>(0, 1, BODY(DataCopy(r, x, CreateAddrReg<int32_t>(2, 8, 1, 64)))),
              ElementsAre(81));
  const auto strided = BODY(MaskReg two = CreateMask<int32_t, MaskPattern::VL16>();
                            LoadAlign<int32_t, DataCopyMode::DATA_BLOCK_COPY>(r, x, 3, two));
  EXPECT_THAT(lanes_after<int32_t>(15, 2, strided), ElementsAre(32, 0));
}

TEST(Sim3510Reg, StoreDistributions) {
  const auto stored = [](auto store) {
    std::vector<int16_t> values;
    run_clean([&] {
      auto* const x = source<int16_t>();
      int16_t* y = slot_of(0, std::vector<int16_t>(256, -1)).GetPhyAddr();
      __VEC_SCOPE__ {
        RegTensor<int16_t> a;
        LoadAlign(a, x);
        MaskReg three = CreateMask<int16_t, MaskPattern::VL3>();
        store(y, a, three);
      }
      values = read(slot<int16_t>(0), 5);
    });
    return values;
  };
  using enum StoreDist;
#define STORE(...) [](int16_t* y, auto& a, MaskReg& mask) { __VA_ARGS__; }
  EXPECT_THAT(stored(STORE(StoreAlign(y, a, mask))), ElementsAre(1, 2, 3, -1, -1));
  EXPECT_THAT(stored(STORE(StoreAlign<int16_t, DIST_PACK_B32>(y, a, mask))),
              ElementsAre(1, 3, -1, -1, -1));
  EXPECT_THAT(stored(STORE(StoreAlign<int16_t, DIST_FIRST_ELEMENT_B16>(y + 1, a, mask))),
              ElementsAre(-1, 1, -1, -1, -1));
  EXPECT_THAT(stored(STORE(StoreAlign<int16_t, DIST_INTLV_B16>(y, a, a, mask))),
              ElementsAre(1, 1, 2, 2, 3));
  EXPECT_THAT(stored(STORE(static_cast<void>(mask); Store(y + 1, a, 2))),
              ElementsAre(-1, 1, 2, -1, -1));
  EXPECT_THAT(stored(STORE(static_cast<void>(a); StoreAlign(y, mask))),
              ElementsAre(0b10101, 0, 0, 0, 0));
}

TEST(Sim3510Reg, InactiveLanesAreZeroedUnlessMerged) {
  using enum MaskMergeMode;
  const auto after = [](auto call) {
    return lanes_after<float>(0, 3,
                              BODY(uint32_t count = 2; MaskReg two = UpdateMask<float>(count);
                                   Duplicate(r, 9); call(r, a, b, two)));
  };
#define CALL(...) [](auto& r, auto& a, [[maybe_unused]] auto& b, MaskReg& two) { __VA_ARGS__; }
  EXPECT_THAT(after(CALL(Add(r, a, b, two))), ElementsAre(66, 68, 0));
  EXPECT_THAT(after(CALL(Add<float, MERGING>(r, a, b, two))), ElementsAre(66, 68, 9));
  EXPECT_THAT(after(CALL(Move(r, a, two))), ElementsAre(1, 2, 9));
  EXPECT_THAT(after(CALL(Select(r, a, b, two))), ElementsAre(1, 2, 67));
  EXPECT_THAT(after(CALL(MulAddDst(r, a, b, two))), ElementsAre(74, 141, 0));
  EXPECT_THAT(after(CALL(MulDstAdd(r, a, b, two))), ElementsAre(74, 84, 0));
  EXPECT_THAT(after(CALL(Muls(r, a, 3, two))), ElementsAre(3, 6, 0));
  EXPECT_THAT(after(CALL(ExpSub(r, a, a, two))), ElementsAre(1, 1, 0));
  EXPECT_THAT(after(CALL(Duplicate<float, HighLowPart::HIGHEST>(r, a, two))),
              ElementsAre(64, 64, 0));
  EXPECT_THAT(after(CALL(Reduce<ReduceType::SUM>(r, a, two))), ElementsAre(3, 0, 0));
  EXPECT_THAT(after(CALL(MicroAPI::ReduceMax(r, a, two))),
              ElementsAre(2, std::bit_cast<float>(1), 0));
  EXPECT_THAT(after(CALL(MaskReg more; Compares<float, CMPMODE::GT>(more, a, 1, two);
                         Select(r, a, b, more))),
              ElementsAre(65, 2, 67));
  EXPECT_THAT(after(CALL(MaskReg all = CreateMask<float>(); Not(two, two, all); Neg(r, a, two))),
              ElementsAre(0, 0, -3));
}

TEST(Sim3510Reg, UpdateMaskCountsDown) {
  run_clean([] {
    uint32_t count = 100;
    UpdateMask<float>(count);
    EXPECT_EQ(count, 36);
    UpdateMask<float>(count);
    EXPECT_EQ(count, 0);
  });
}

constexpr CastTrait odd{RegLayout::ONE, SatMode::NO_SAT, MaskMergeMode::ZEROING,
                        RoundMode::CAST_RINT};

TEST(Sim3510Reg, CastsUseEvenOrOddLanes) {
  EXPECT_THAT((lanes_after<half, float>(
                  0, 2, BODY(MaskReg all = CreateMask<half>(); Cast<float, half, odd>(r, a, all)))),
              ElementsAre(2, 4));
  // The mask is read at the source's width, and one made for floats has no odd lane of halves.
  EXPECT_THAT(
      (lanes_after<half, float>(
          0, 2, BODY(MaskReg wide = CreateMask<float>(); Cast<float, half, odd>(r, a, wide)))),
      ElementsAre(0, 0));
  EXPECT_THAT(
      (lanes_after<float, bfloat16_t>(
          0, 4, BODY(MaskReg all = CreateMask<float>(); Cast<bfloat16_t, float, odd>(r, a, all)))),
      ElementsAre(0, 1, 0, 2));
}

TEST(Sim3510Reg, Rearrangements) {
  EXPECT_THAT(lanes_after<int32_t>(0, 3, BODY(Interleave(a, r, a, b))), ElementsAre(33, 97, 34));
  EXPECT_THAT(lanes_after<int32_t>(31, 2, BODY(DeInterleave(r, b, a, b))), ElementsAre(63, 65));
  EXPECT_THAT((lanes_after<uint32_t, uint16_t>(63, 2, BODY(Pack(r, a)))), ElementsAre(64, 0));
  EXPECT_THAT((lanes_after<uint16_t, uint32_t>(
                  0, 2, BODY(UnPack<uint32_t, uint16_t, HighLowPart::HIGHEST>(r, a)))),
              ElementsAre(65, 66));
  EXPECT_THAT(lanes_after<int32_t>(62, 2, BODY(Arange(r, 5))), ElementsAre(67, 68));
  EXPECT_THAT(lanes_after<uint32_t>(62, 2, BODY(Gather(r, b, a))), ElementsAre(128, 65));
  EXPECT_THAT(
      lanes_after<uint32_t>(0, 2, BODY(MaskReg all = CreateMask<float>(); Gather(r, x, b, all))),
      ElementsAre(66, 67));
  EXPECT_THAT(lanes_after<float>(7, 2, BODY(ReduceDataBlock(r, a, CreateMask<float>()))),
              ElementsAre(484, 0));
}

// Moves 100 floats between unaligned addresses.
void move_unaligned(float* to, float* from, bool with_pre, bool with_post) {
  RegTensor<float> value;
  UnalignRegForLoad in;
  UnalignRegForStore out;
  if (with_pre) LoadUnAlignPre(in, from);
  for (const uint32_t count : {64, 36}) {
    if (!with_pre) faulty_line = __LINE__ + 1;
    LoadUnAlign(value, in, from, count);
    if (!with_post) faulty_line = __LINE__ + 1;
    StoreUnAlign(to, value, out, count);
  }
  if (with_post) StoreUnAlignPost(to, out, 0);
}

TEST(Sim3510Reg, UnalignedStreams) {
  run_clean([] {
    asc_vf_call<move_unaligned>(pointer<float>(0) + 1, source<float>() + 3, true, true);
    EXPECT_THAT(read(slot<float>(0)[1], 100), ElementsAreArray(counting<float>(100, 4)));
  });
  expect_twins(Kind::misaligned, [](bool mended) {
    asc_vf_call<move_unaligned>(pointer<float>(0) + 1, source<float>() + 3, mended, true);
  });
  expect_twins(Kind::dropped_remainder, [](bool mended) {
    asc_vf_call<move_unaligned>(pointer<float>(0) + 1, source<float>() + 3, true, mended);
  });
}

// Doubles `count` floats of a row. The arithmetic is on every lane, as is usual.
__simd_vf__ void double_row(float* to, float* from, uint32_t count) {
  RegTensor<float> x;
  RegTensor<float> y;
  MaskReg all = CreateMask<float>();
  MaskReg tail = UpdateMask<float>(count);
  FAULTY(LoadAlign(x, from));
  Add(y, x, x, all);
  StoreAlign(to, y, tail);
}

TEST(Sim3510Reg, AlignedLoadsNeedAlignment) {
  expect_twins(Kind::misaligned, [](bool mended) {
    asc_vf_call<double_row>(pointer<float>(0), source<float>() + (mended ? 8 : 4), 64);
  });
}

TEST(Sim3510Reg, ATailMayReadPastItsTensorIfThoseLanesGoNowhere) {
  expect_twins(Kind::out_of_bounds, [](bool mended) {
    asc_vf_call<double_row>(pointer<float>(0), pointer<float>(1, 16), mended ? 16 : 17);
  });
}

TEST(Sim3510Reg, ATailMayReadWhatIsBeingCopiedInIfThoseLanesGoNowhere) {
  const Gm<float> x(8);
  expect_twins(Kind::race, [&](bool mended) {
    auto* const from = source<float>();
    OTHER(DataCopy(slot<float>(1)[16], x.at(), 8));
    asc_vf_call<double_row>(pointer<float>(0), from, mended ? 16 : 17);
  });
}

TEST(Sim3510Reg, APointerIsNotUsedAfterFreeTensor) {
  expect_warned_twins(Kind::use_after_free, [](bool mended) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 1, 256);
    const LocalTensor<float> tile = queue.AllocTensor<float>();
    float* const from = tile.GetPhyAddr();
    if (!mended) OTHER(queue.FreeTensor(tile));
    asc_vf_call<double_row>(pointer<float>(1), from, 64);
  });
}

TEST(Sim3510Reg, APointerServesItsBuffersNextUseAndResetForgetsIt) {
  run_clean([] {
    TPipe pipe;
    for (const int bytes : {256, 1024}) {
      TQue<TPosition::VECIN, 1> queue;
      pipe.InitBuffer(queue, 1, bytes);
      LocalTensor<float> tile = queue.AllocTensor<float>();
      float* const kept = tile.GetPhyAddr();
      queue.FreeTensor(tile);
      tile = queue.AllocTensor<float>();
      asc_vf_call<double_row>(kept, kept, 64);
      queue.FreeTensor(tile);
      pipe.Reset();
    }
  });
}

TEST(Sim3510Reg, ALongFunctionIsStillChecked) {
  const Gm<float> x(64);
  expect_twins(Kind::race, [&](bool mended) {
    OTHER(DataCopy(slot<float>(1), x.at(), 64));
    if (mended) sync<HardEvent::MTE2_V>();
    auto* const data = pointer<float>(1);
    __VEC_SCOPE__ {
      RegTensor<float> sum;
      MaskReg all = CreateMask<float>();
      FAULTY(LoadAlign(sum, data));
      for (int i = 0; i < 40000; ++i) Adds(sum, sum, 1, all);
      StoreAlign(pointer<float>(0), sum, all);
    }
  });
}

TEST(Sim3510Reg, NoRegisterSurvivesItsFunction) {
  expect_twins(Kind::never_written, [](bool mended) {
    auto* const data = source<float>();
    RegTensor<float> kept;
    __VEC_SCOPE__ { LoadAlign(kept, data); }
    __VEC_SCOPE__ {
      MaskReg all = CreateMask<float>();
      if (mended) LoadAlign(kept, data);
      FAULTY(StoreAlign(data, kept, all));
    }
  });
}

TEST(Sim3510Reg, ScatterNeedsDistinctIndices) {
  expect_twins(Kind::overlap, [](bool mended) {
    auto* const indices = slot_of<uint32_t>(1, {5, mended ? 0U : 5U}).GetPhyAddr();
    __VEC_SCOPE__ {
      RegTensor<uint32_t> index;
      MaskReg two = CreateMask<float, MaskPattern::VL2>();
      LoadAlign(index, indices);
      FAULTY(Scatter(pointer<uint32_t>(0), index, index, two));
    }
    EXPECT_THAT(read(slot<uint32_t>(0)[5], 1), ElementsAre(5));
  });
}

// body(mended, x, y, a, b, all) is one vector function; x and y are in UB, and a and b are ones.
template <typename Body>
void expect_hazard(const char* barrier, Body body) {
  const auto finding = expect_twins(Kind::race, [&](bool mended) {
    auto* const x = source<float>();
    __VEC_SCOPE__ {
      RegTensor<float> a;
      RegTensor<float> b;
      MaskReg all = CreateMask<float>();
      Duplicate(a, 1);
      Duplicate(b, 1);
      body(mended, x, x + 64, a, b, all);
    }
  });
  EXPECT_THAT(finding.remedy, HasSubstr(barrier));
}

TEST(Sim3510Reg, StoreThenLoadNeedsThatBarrier) {
  expect_hazard("VEC_STORE, MemType::VEC_LOAD",
                [](bool mended, auto x, auto y, auto& a, auto& b, auto& all) {
                  OTHER(StoreAlign(x, a, all));
                  if (mended) LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>();
                  LocalMemBar<MemType::VEC_LOAD, MemType::VEC_STORE>();
                  FAULTY(LoadAlign(b, x));
                  StoreAlign(y, b, all);
                });
}

TEST(Sim3510Reg, LoadThenUnrelatedStoreNeedsThatBarrier) {
  expect_hazard("VEC_LOAD, MemType::VEC_STORE",
                [](bool mended, auto x, auto y, auto& a, auto& b, auto& all) {
                  OTHER(LoadAlign(b, x));
                  StoreAlign(y, b, all);
                  if (mended) LocalMemBar<MemType::VEC_LOAD, MemType::VEC_STORE>();
                  FAULTY(StoreAlign(x, a, all));
                });
}

TEST(Sim3510Reg, StoreThenStoreNeedsThatBarrier) {
  expect_hazard("VEC_STORE, MemType::VEC_STORE",
                [](bool mended, auto x, auto, auto& a, auto& b, auto& all) {
                  OTHER(StoreAlign(x, a, all));
                  if (mended) LocalMemBar<MemType::VEC_ALL, MemType::VEC_ALL>();
                  FAULTY(StoreAlign(x + 8, b, all));
                });
}

TEST(Sim3510Reg, TheFlowOfDataOrdersAStoreAfterALoad) {
  run_clean([] {
    auto* const x = source<float>();
    auto* const y = pointer<float>(0);
    __VEC_SCOPE__ {
      for (int pass = 0; pass < 2; ++pass) {
        for (const auto& [to, from] : {std::pair{x, x}, {y, x}, {x, y}}) {
          double_row(to, from, 64);
          LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>();
        }
      }
    }
    EXPECT_THAT(read(slot<float>(1), 2), ElementsAre(64, 128));
  });
}

TEST(Sim3510Reg, SeparateFunctionsNeedNoBarrierHoweverTheyAreCalled) {
  expect_twins(Kind::race, [](bool mended) {
    auto* const x = source<float>();
    if (mended) {
      for (int i = 0; i < 2; ++i) asc_vf_call<double_row>(x, x, 64);
      double_row(x, x, 64);
      double_row(x, x, 64);
      for (int i = 0; i < 2; ++i) double_row(pointer<float>(1), x, 64);
      return;
    }
    __VEC_SCOPE__ {
      for (int i = 0; i < 2; ++i) double_row(x, x, 64);
    }
  });
}

__simd_callee__ inline void fill_row(float* to) {
  RegTensor<float> one;
  MaskReg all = CreateMask<float>();
  Duplicate(one, 1);
  FAULTY(StoreAlign(to, one, all));
}

// No register is alive between the rows.
__simd_vf__ inline void fill_rows(float* to, int stride) {
  for (int i = 0; i < 2; ++i) fill_row(to + i * stride);
}

__simd_vf__ inline void fill_and_double(float* row, bool with_barrier) {
  fill_row(row);
  if (with_barrier) LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>();
  MaskReg all = CreateMask<float>();
  RegTensor<float> x;
  FAULTY(LoadAlign(x, row));
  StoreAlign(row + 64, x, all);
}

TEST(Sim3510Reg, AFunctionThatIsCalledDirectlyIsCheckedAsAWhole) {
  expect_twins(Kind::race, [](bool mended) { fill_and_double(pointer<float>(0), mended); });
  const auto finding =
      expect_twins(Kind::race, [](bool mended) { fill_rows(pointer<float>(0), mended ? 64 : 32); });
  EXPECT_THAT(finding.remedy, HasSubstr("asc_vf_call"));
}

TEST(Sim3510Reg, HazardsAreFollowedThroughALongFunction) {
  expect_hazard("VEC_STORE, MemType::VEC_LOAD",
                [](bool mended, auto x, auto y, auto& a, auto& b, auto& all) {
                  OTHER(StoreAlign(x, a, all));
                  if (mended) LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>();
                  for (int i = 0; i < 1 << 15; ++i) Duplicate(a, 1);
                  FAULTY(LoadAlign(b, x));
                  for (int i = 0; i < 1 << 15; ++i) Duplicate(a, 1);
                  StoreAlign(y, b, all);
                });
}

constexpr CastTrait saturating{RegLayout::ZERO, SatMode::SAT, MaskMergeMode::ZEROING,
                               RoundMode::CAST_RINT};

// The first lanes of a cast of these, after `control`.
template <typename To, const CastTrait& trait>
std::vector<float> cast_of_extremes(void (*control)()) {
  std::vector<float> results;
  run_clean([&] {
    control();
    auto* const x = slot_of<float>(1, {65537.4F, -INFINITY, NAN}).GetPhyAddr();
    To* const y = pointer<To>(0);
    __VEC_SCOPE__ {
      RegTensor<float> wide;
      RegTensor<To> narrow;
      MaskReg all = CreateMask<float>();
      LoadAlign(wide, x);
      Cast<To, float, trait>(narrow, wide, all);
      StoreAlign<To, StoreDist::DIST_PACK_B32>(y, narrow, all);
    }
    for (const To result : read(slot<To>(0), 3)) results.push_back(result);
  });
  return results;
}

// As on CANN's page for Cast.
TEST(Sim3510Reg, SatModeCountsOnceTheControlRegisterLetsIt) {
  const auto by_cast = [] { SetCtrlSpr<60, 60>(0); };
  const auto as_reset = [] {
    SetCtrlSpr<60, 60>(0);
    ResetCtrlSpr<60, 60>();
    EXPECT_EQ((GetCtrlSpr<60, 60>()), 1);
  };
  const auto wrapping = [] { SetCtrlSpr<59, 59>(1); };
  const auto infinite = ElementsAre(INFINITY, -INFINITY, testing::IsNan());
  const auto clamped = ElementsAre(32767, -32768, 0);
  const auto wrapped = ElementsAre(1, -32768, 0);
  EXPECT_THAT((cast_of_extremes<half, saturating>(by_cast)), ElementsAre(65504, -65504, 0));
  EXPECT_THAT((cast_of_extremes<half, LayoutZMrgZRndRSatNS>(by_cast)), infinite);
  EXPECT_THAT((cast_of_extremes<half, saturating>(as_reset)), infinite);
  EXPECT_THAT((cast_of_extremes<int16_t, saturating>(by_cast)), clamped);
  EXPECT_THAT((cast_of_extremes<int16_t, LayoutZMrgZRndRSatNS>(by_cast)), wrapped);
  EXPECT_THAT((cast_of_extremes<int16_t, LayoutZMrgZRndRSatNS>(as_reset)), clamped);
  EXPECT_THAT((cast_of_extremes<int16_t, saturating>(wrapping)), wrapped);
  run_clean([&] {  // A cast of tensors asks for saturation.
    by_cast();
    AscendC::Cast(slot<half>(0), slot_of<float>(1, {1e6}), RoundMode::CAST_RINT, 1);
    EXPECT_THAT(read(slot<half>(0), 1), ElementsAre(65504));
  });
}

TEST(Sim3510Reg, ARegisterStartsOutNeverWritten) {
  expect_twins(Kind::never_written, [](bool mended) {
    auto* const y = pointer<float>(0);
    __VEC_SCOPE__ {
      RegTensor<float> sum;
      MaskReg all = CreateMask<float>();
      if (mended) Duplicate(sum, 0);
      Adds(sum, sum, 1, all);
      StoreAlign(y, sum, all);
    }
    sync<HardEvent::V_S>();
    FAULTY(static_cast<void>(slot<float>(0).GetValue(0)));
  });
}

}  // namespace
