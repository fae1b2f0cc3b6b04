// Findings about one call: its bounds, alignment, parameters, overlap and unwritten data.

#include "support.h"

namespace {

using namespace kit;

ARCH_TEST(Bounds, CopyPastAGlobalBuffer) {
  const Gm<float> x(60);
  const auto finding = expect_twins(Kind::out_of_bounds, [&](bool mended) {
    FAULTY(DataCopy(slot<float>(0), x.at(), mended ? 56 : 72));
  });
  EXPECT_EQ(finding.problem, "reads 288 bytes at offset 0 of a global buffer of 240 bytes");
}

ARCH_TEST(Bounds, UnderABlockPastABufferIsReadAsNeverWritten) {
  const Gm<float> x(60);
  expect_warned_twins(Kind::out_of_bounds, [&](bool mended) {
    FAULTY(DataCopy(slot<float>(0), x.at(), mended ? 56 : 64));
  });
  const auto using_element = [&](uint32_t index) {
    DataCopy(slot<float>(0), x.at(), 64);
    sync<HardEvent::MTE2_S>();
    std::ignore = slot<float>(0).GetValue(index);
  };
  EXPECT_TRUE(run([&] { using_element(59); }).ok());
  EXPECT_FALSE(run([&] { using_element(60); }).ok());
}

ARCH_TEST(Bounds, UnderABlockPastABufferIsAnErrorToWriteAndIsLeftOut) {
  std::vector<float> memory(8, 7);
  const auto kernel = [&] {
    GlobalTensor<float> y;
    y.SetGlobalBuffer(memory.data());
    const LocalTensor<float> zeros = slot_of(0, Floats(8));
    sync<HardEvent::V_MTE3>();
    DataCopy(y, zeros, 8);
  };
  const auto report = run(kernel, 1, {.buffers = {{memory.data(), 8}}});
  EXPECT_EQ(report.findings.at(0).severity, ascsim::Severity::error);
  EXPECT_THAT(memory, ElementsAre(0, 0, 7, 7, 7, 7, 7, 7));
}

ARCH_TEST(Bounds, WritePastAGlobalBufferChangesNothing) {
  std::vector<float> memory(16, 7);
  const auto report = run(
      [&] {
        GlobalTensor<float> y;
        y.SetGlobalBuffer(memory.data());
        DataCopy(y, slot_of(0, counting<float>(16)), 16);
      },
      1, {.checks = false, .buffers = {{memory.data(), 32}}});
  EXPECT_EQ(report.findings.at(0).kind, Kind::out_of_bounds);
  EXPECT_THAT(memory, testing::Each(7));
}

ARCH_TEST(Bounds, CopyPastAGlobalTensor) {
  const Gm<float> x(64);
  expect_warned_twins(Kind::out_of_bounds, [&](bool mended) {
    GlobalTensor<float> half_of_it;
    half_of_it.SetGlobalBuffer(x.data(), 32);
    FAULTY(DataCopy(slot<float>(0), half_of_it[8], mended ? 24 : 32));
  });
}

ARCH_TEST(Bounds, MemoryThatIsNotGlobal) {
  const Gm<float> x(1);
  float host = 0;
  expect_twins(Kind::out_of_bounds, [&](bool mended) {
    GlobalTensor<float> tensor;
    tensor.SetGlobalBuffer(mended ? x.data() : &host);
    FAULTY(tensor.SetValue(0, 1));
  });
}

ARCH_TEST(Bounds, VectorCallPastItsTensor) {
  const auto finding = expect_twins(Kind::out_of_bounds, [](bool mended) {
    FAULTY(Duplicate(slot<float>(1, 64), 0.0F, mended ? 64 : 65));
  });
  EXPECT_EQ(finding.address.offset, 8192 + 256);
}

ARCH_TEST(Bounds, PaddingCountsAsWritten) {
  const Gm<float> x(8);
  expect_twins(Kind::out_of_bounds, [&](bool mended) {
    const DataCopyExtParams two_rows{2, 4, 0, 0, 0};
    FAULTY(DataCopyPad(slot<float>(0, mended ? 16 : 8), x.at(), two_rows, {}));
  });
}

ARCH_TEST(Bounds, BuffersPastTheUsableUb) {
  expect_twins(Kind::out_of_bounds, [](bool mended) {
    TPipe pipe;
    TBuf<> all;
    FAULTY(pipe.InitBuffer(all, (is_2201 ? 192 : 248) * 1024 + (mended ? 0 : 1)));
  });
}

ARCH_TEST(Bounds, TheUsableUbCanBeSet) {
  const auto kernel = [](bool mended) {
    FAULTY(LocalTensor<uint8_t>(TPosition::VECIN, 0, mended ? 1024 : 1025));
  };
  expect_twins(Kind::out_of_bounds, kernel, 1, {.usable_ub_bytes = 1024});
}

ARCH_TEST(Bounds, PartOfATBuf) {
  expect_twins(Kind::out_of_bounds, [](bool mended) {
    TPipe pipe;
    TBuf<> buffer;
    pipe.InitBuffer(buffer, 128);
    FAULTY(buffer.GetWithOffset<float>(16, mended ? 64 : 96));
  });
}

ARCH_TEST(Bounds, TensorWithoutMemory) {
  expect_twins(Kind::out_of_bounds, [](bool mended) {
    FAULTY(Duplicate(mended ? slot<float>(0) : LocalTensor<float>(), 0.0F, 8));
  });
}

ARCH_TEST(Bounds, GatherOffsets) {
  const auto kernel = [](uint32_t offset) {
    const auto offsets = slot_of<uint32_t>(1, {0, offset});
    FAULTY(Gather(slot<float>(2), slot<float>(0, 8), offsets, 0, 2));
  };
  expect_twins(Kind::out_of_bounds, [&](bool mended) { kernel(mended ? 28 : 32); });
  expect_twins(Kind::misaligned, [&](bool mended) { kernel(mended ? 4 : 1); });
}

ARCH_TEST(Alignment, VectorOperand) {
  const auto finding = expect_twins(Kind::misaligned, [](bool mended) {
    FAULTY(Abs(slot<float>(0), slot<float>(1)[mended ? 8 : 4], 8));
  });
  EXPECT_EQ(finding.address.offset, 8192 + 16);
}

ARCH_TEST(Alignment, CopyInUb) {
  const Gm<half> x(64);
  expect_twins(Kind::misaligned,
               [&](bool mended) { FAULTY(DataCopy(slot<half>(0)[mended ? 16 : 8], x.at(1), 16)); });
}

ARCH_TEST(Parameters, RepeatTimeWouldWrap) {
  expect_twins(Kind::bad_parameter, [](bool mended) {
    FAULTY(Duplicate(slot<float>(0), 0.0F, 8, mended ? 255 : 256, 1, 1));
  });
}

ARCH_TEST(Parameters, RepeatStrideWouldWrap) {
  expect_twins(Kind::bad_parameter, [](bool mended) {
    BinaryRepeatParams params;
    params.src0RepStride = mended ? 255 : 256;
    FAULTY(Add(slot<float>(0), slot<float>(1), slot<float>(2), 8, 2, params));
  });
}

ARCH_TEST(Parameters, TooManyBursts) {
  const Gm<uint8_t> x(4096);
  expect_twins(Kind::bad_parameter, [&](bool mended) {
    const DataCopyExtParams bytes(mended ? 4095 : 4096, 1, 0, 0, 0);
    FAULTY(DataCopyPad(slot<uint8_t>(0, 4096 * 32), x.at(), bytes, {}));
  });
}

ARCH_TEST(Parameters, LengthWouldWrapUnlessItIsAssignedAgain) {
  const Gm<uint8_t> x(64);
  expect_twins(Kind::bad_parameter, [&](bool mended) {
    DataCopyParams bytes(1, 65536 + 64, 0, 0);
    if (mended) bytes.blockLen = std::min<uint16_t>(bytes.blockLen, 32);
    FAULTY(DataCopyPad(slot<uint8_t>(0), x.at(), bytes, {}));
  });
}

// assign(params, excess) puts a valid value, plus the excess, in a member of that many bits.
template <typename Params, typename Assign, typename Use>
void expect_wrap_is_found(int bits, Params valid, Assign assign, Use use) {
  expect_twins(Kind::bad_parameter, [&](bool mended) {
    Params params = valid;
    assign(params, mended ? 0 : int64_t{1} << bits);
    use(params);
  });
}
#define ASSIGN(member, value) [](auto& p, int64_t excess) { p.member = (value) + excess; }

ARCH_TEST(Parameters, AssignedMembersOfACopyWouldWrap) {
  const Gm<uint8_t> x(1024);
  const auto blocks = [&](const auto& p) { FAULTY(DataCopy(slot<uint8_t>(0), x.at(), p)); };
  const DataCopyParams plain(2, 1, 0, 0);
  expect_wrap_is_found(16, plain, ASSIGN(blockCount, 2), blocks);
  expect_wrap_is_found(16, plain, ASSIGN(blockLen, 2), blocks);
  expect_wrap_is_found(16, plain, ASSIGN(srcStride, 8), blocks);
  expect_wrap_is_found(16, plain, ASSIGN(dstGap, 8), blocks);
  const auto divided = [](auto& p, int64_t excess) { (p.blockLen = 64 + excess) /= 32; };
  expect_wrap_is_found(16, plain, divided, blocks);

  const auto bytes = [&](const auto& p) { FAULTY(DataCopyPad(slot<uint8_t>(0), x.at(), p, {})); };
  const DataCopyExtParams extended(2, 1, 0, 0, 0);
  expect_wrap_is_found(16, extended, ASSIGN(blockCount, 2), bytes);
  expect_wrap_is_found(32, extended, ASSIGN(blockLen, 2), bytes);
  expect_wrap_is_found(is_2201 ? 32 : 40, extended, ASSIGN(srcStride, 8), bytes);
  expect_wrap_is_found(32, extended, ASSIGN(dstStride, 8), bytes);

  const auto padded = [&](const auto& p) {
    FAULTY(DataCopyPad(slot<uint8_t>(0), x.at(), plain, p));
  };
  expect_wrap_is_found(8, DataCopyPadParams(), ASSIGN(leftPadding, 1), padded);
  expect_wrap_is_found(8, DataCopyPadParams(), ASSIGN(rightPadding, 1), padded);

#if __NPU_ARCH__ == 3510
  const auto nd = [&](const auto& p) { FAULTY(DataCopy(slot<uint8_t>(0), x.at(), p)); };
  const NdDmaParams<uint8_t, 1> row{{{1}, {1}, {8}, {0}, {0}}, 0};
  expect_wrap_is_found(32, row, ASSIGN(loopInfo.loopSize[0], 8), nd);
  expect_wrap_is_found(32, row, ASSIGN(loopInfo.loopDstStride[0], 1), nd);
  expect_wrap_is_found(8, row, ASSIGN(loopInfo.loopLpSize[0], 1), nd);
  expect_wrap_is_found(8, row, ASSIGN(loopInfo.loopRpSize[0], 1), nd);
  const auto loops = [](const auto& p) { FAULTY(SetLoopModePara(p, DataCopyMVType::OUT_TO_UB)); };
  expect_wrap_is_found(32, LoopModeParams(), ASSIGN(loop1Size, 1), loops);
  expect_wrap_is_found(32, LoopModeParams(), ASSIGN(loop2Size, 1), loops);
#endif
}

ARCH_TEST(Parameters, MembersComputeLikeNumbers) {
  DataCopyParams p(1, 2, 3, 4);
  DataCopyExtParams wide;
  wide.blockLen = p.blockLen = p.srcGap > 2 ? p.dstStride : 0;
  wide.blockLen <<= 2;
  wide.blockCount = p.blockCount++ + wide.blockLen;
  EXPECT_THAT((std::vector<uint32_t>{p.blockCount, p.blockLen, wide.blockCount}),
              ElementsAre(2, 4, 17));
}

ARCH_TEST(Parameters, NegativeShift) {
  expect_twins(Kind::bad_parameter, [](bool mended) {
    FAULTY(ShiftLeft(slot<int32_t>(0), slot<int32_t>(1), mended ? 1 : -1, 8));
  });
}

ARCH_TEST(Parameters, TooMuchPadding) {
  const Gm<float> x(8);
  expect_twins(Kind::bad_parameter, [&](bool mended) {
    const DataCopyPadExtParams<float> pad(true, 0, mended ? 8 : 9, 0);
    FAULTY(DataCopyPad(slot<float>(0), x.at(), {1, 4, 0, 0, 0}, pad));
  });
}

ARCH_TEST(Parameters, RoundingModeThatTheCastLacks) {
  const auto finding = expect_twins(Kind::bad_parameter, [](bool mended) {
    const RoundMode mode = mended ? RoundMode::CAST_RINT : RoundMode::CAST_NONE;
    FAULTY(Cast(slot<bfloat16_t>(0), slot<float>(1), mode, 8));
  });
  EXPECT_THAT(finding.remedy, HasSubstr("CAST_RINT"));
}

ARCH_TEST(Parameters, DestinationBlockStrideOfZero) {
  expect_twins(Kind::bad_parameter, [](bool mended) {
    FAULTY(Duplicate(slot<float>(0), 0.0F, 64, 1, mended ? 1 : 0, 8));
  });
}

ARCH_TEST(Parameters, ZeroCountIsSafeOnlyOn2201) {
  EXPECT_EQ(run([] { Duplicate(slot<float>(0), 0.0F, 0); }).ok(), is_2201);
}

ARCH_TEST(Overlap, WithinARepeat) {
  expect_twins(Kind::overlap, [](bool mended) {
    FAULTY(Abs(slot<float>(0), slot<float>(0)[mended ? 0 : 8], 64));
  });
}

ARCH_TEST(Overlap, ARepeatReadsAnEarlierResult) {
  expect_twins(Kind::overlap, [](bool mended) {
    const auto x = slot<float>(0);
    FAULTY(Abs(x[mended ? 0 : 64], x[mended ? 64 : 0], 128));
  });
}

ARCH_TEST(Overlap, OnlySrc1MayAccumulate) {
  expect_twins(Kind::overlap, [](bool mended) {
    const auto sum = slot<float>(0);
    const auto x = slot<float>(1);
    if (mended) return Add(sum, x, sum, 64, 4, {1, 1, 1, 0, 8, 0});
    FAULTY(Add(sum, sum, x, 64, 4, {1, 1, 1, 0, 0, 8}));
  });
}

ARCH_TEST(Overlap, WideningInPlaceMustStartInTheUpperHalf) {
  expect_twins(Kind::overlap, [](bool mended) {
    FAULTY(Cast(slot<float>(0), slot<half>(0)[mended ? 256 : 0], RoundMode::CAST_NONE, 256));
    PipeBarrier<PIPE_V>();
    Cast(slot<half>(0), slot<float>(0), RoundMode::CAST_NONE, 256);
  });
}

ARCH_TEST(Overlap, BrcbAndSiluAllowNone) {
  expect_twins(Kind::overlap, [](bool mended) {
    FAULTY(Brcb(slot<float>(0), slot<float>(mended ? 1 : 0), 1, {}));
  });
  expect_twins(Kind::overlap,
               [](bool mended) { FAULTY(Silu(slot<float>(0), slot<float>(mended ? 1 : 0), 8)); });
}

ARCH_TEST(Overlap, SigmoidsWorkspace) {
  expect_twins(Kind::overlap, [](bool mended) {
    FAULTY(Sigmoid(slot<float>(0), slot<float>(1), slot<uint8_t>(mended ? 2 : 0), 8));
  });
}

#if __NPU_ARCH__ == 2201
ARCH_TEST(Overlap, SelectTakesTheLast8KB) {
  expect_twins(Kind::overlap, [](bool mended) {
    constexpr auto mode = SELMODE::VSEL_TENSOR_SCALAR_MODE;
    OTHER(Duplicate(slot<float>(mended ? 22 : 23), 1.0F, 8));
    FAULTY(Select(slot<float>(0), slot<uint8_t>(1), slot<float>(2), 0.0F, mode, 8));
  });
}
#endif

ARCH_TEST(Remainder, OfDataCopy) {
  const Gm<float> x(64);
  const auto finding = expect_twins(Kind::dropped_remainder, [&](bool mended) {
    FAULTY(DataCopy(slot<float>(0), x.at(), mended ? 16 : 19));
  });
  EXPECT_THAT(finding.problem, HasSubstr("the last 3 of 19"));
}

#if __NPU_ARCH__ == 3510
ARCH_TEST(Remainder, OfCompareIsKept) {
  const auto kernel = [](auto dst, auto src) { Compares(dst, src, 65.0F, CMPMODE::GE, 67); };
  EXPECT_EQ(result_of<uint8_t>(9, kernel, counting<float>(67)).back(), 0b110);
}
#else
ARCH_TEST(Remainder, OfCompare) {
  expect_twins(Kind::dropped_remainder, [](bool mended) {
    FAULTY(Compares(slot<uint8_t>(0), slot<float>(1), 0.0F, CMPMODE::EQ, mended ? 128 : 100));
  });
}
#endif

ARCH_TEST(NeverWritten, ReachesGlobalMemoryThroughArithmetic) {
  const Gm<half> y(16);
  const auto finding = expect_twins(Kind::never_written, [&](bool mended) {
    const auto x = slot_of(0, counting<float>(13));
    Exp(x, x, 16);  // On three lanes of padding, which is no fault.
    PipeBarrier<PIPE_V>();
    Cast(slot<half>(1), x, RoundMode::CAST_RINT, 16);
    sync<HardEvent::V_MTE3>();
    FAULTY(DataCopyPad(y.at(), slot<half>(1), DataCopyExtParams(1, mended ? 26 : 28, 0, 0, 0)));
  });
  EXPECT_EQ(finding.address.offset, 8192 + 26);
}

ARCH_TEST(NeverWritten, ReachesAScalarThroughASum) {
  expect_twins(Kind::never_written, [](bool mended) {
    WholeReduceSum(slot<float>(1), slot_of(0, counting<float>(13)), mended ? 13 : 16, 1, 1, 1, 8);
    sync<HardEvent::V_S>();
    FAULTY(static_cast<void>(slot<float>(1).GetValue(0)));
  });
}

ARCH_TEST(NeverWritten, PaddingWithoutAValue) {
  const Gm<float> x(8);
  expect_twins(Kind::never_written, [&](bool mended) {
    DataCopyPad(slot<float>(0), x.at(), {1, 20, 0, 0, 0}, {mended, 0, 3, 0});
    sync<HardEvent::MTE2_MTE3>();
    FAULTY(DataCopy(x.at(), slot<float>(0), 8));
  });
}

ARCH_TEST(NeverWritten, IsFollowedBitByBitThroughCompareAndSelect) {
  expect_twins(Kind::never_written, [](bool mended) {
    const auto x = slot_of(0, counting<float>(3));
    Compares(slot<uint8_t>(1), x, 0.0F, CMPMODE::EQ, 64);
    PipeBarrier<PIPE_V>();
    const auto ones = slot_of(3, std::vector<float>(8, 1));
    Select(slot<float>(2), slot<uint8_t>(1), ones, 0.0F, SELMODE::VSEL_TENSOR_SCALAR_MODE, 8);
    sync<HardEvent::V_S>();
    FAULTY(static_cast<void>(slot<float>(2).GetValue(mended ? 2 : 3)));
  });
}

ARCH_TEST(NeverWritten, IsWipedByAnAndButNotByAProduct) {
  expect_twins(Kind::never_written, [](bool mended) {
    const auto zeros = slot_of<int16_t>(0, {0});
    if (mended) And(slot<int16_t>(2), slot<int16_t>(1), zeros, 1);
    if (!mended) Mul(slot<int16_t>(2), slot<int16_t>(1), zeros, 1);
    sync<HardEvent::V_S>();
    FAULTY(static_cast<void>(slot<int16_t>(2).GetValue(0)));
  });
}

ARCH_TEST(NeverWritten, TheSizeOfATensorThatWasGivenNone) {
  const Gm<float> x(8);
  expect_twins(Kind::never_written, [&](bool mended) {
    GlobalTensor<float> tensor = x.at();
    if (mended) tensor.SetGlobalBuffer(x.data(), 8);
    EXPECT_EQ(FAULTY(tensor[2].GetSize()), mended ? 8 : 0);
  });
  expect_twins(Kind::never_written, [](bool mended) {
    const LocalTensor<float> tensor = mended ? slot<float>(0, 16) : LocalTensor<float>();
    EXPECT_EQ(FAULTY(tensor[8].GetSize()), mended ? 8 : 0);
  });
}

ARCH_TEST(Trap, FailedAssertion) {
  const auto finding =
      expect_twins(Kind::trap, [](bool mended) { FAULTY(ascendc_assert(mended, "no %d", 1)); });
  EXPECT_EQ(finding.problem, "mended is false");
}

}  // namespace
