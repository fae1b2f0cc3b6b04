// The special registers: what a kernel must set, and what each call leaves in them.

#include "support.h"

namespace {

using namespace kit;

// On a core that is as the last kernel left it.
std::vector<ascsim::Finding> findings_of(const std::function<void()>& kernel) {
  return ascsim::launch(chip, {}, 1, kernel).findings;
}

void expect_depends_on(const char* state, const std::function<void()>& kernel) {
  const std::vector<ascsim::Finding> findings = findings_of(kernel);
  ASSERT_FALSE(findings.empty()) << state;
  EXPECT_STREQ(name_of(findings.back().kind), "unset-state");
  EXPECT_THAT(findings.back().problem, HasSubstr(state));
  EXPECT_EQ(findings.back().where.line, faulty_line);
  run_clean(kernel);
  const auto with_pipe = [&] {
    const TPipe pipe;
    kernel();
  };
  EXPECT_TRUE(findings_of(with_pipe).empty());
}

ARCH_TEST(State, IsAsTheLastKernelLeftIt) {
  const Gm<float> y(8);
  expect_depends_on("mask mode", [] { FAULTY(Duplicate(slot<float>(0), 0.0F, 8, 1, 1, 8)); });
  expect_depends_on("mask register", [] {
    SetMaskNorm();
    FAULTY(Duplicate<float, false>(slot<float>(0), 0.0F, MASK_PLACEHOLDER, 1, 1, 8));
  });
  expect_depends_on("atomic", [&] {
#if __NPU_ARCH__ == 3510
    ResetLoopModePara(DataCopyMVType::UB_TO_OUT);
#endif
    FAULTY(DataCopy(y.at(), slot_of(0, counting<float>(8)), 8));
  });
#if __NPU_ARCH__ == 3510
  expect_depends_on("loop mode", [&] { FAULTY(DataCopy(slot<float>(0), y.at(), 8)); });
  expect_depends_on("CTRL[60]",
                    [] { FAULTY(Cast(slot<half>(0), slot<float>(1), RoundMode::CAST_RINT, 8)); });
#endif
}

ARCH_TEST(State, NeedNotBeSetByAKernelThatDoesNotDependOnIt) {
  const auto kernel = [] {
    Duplicate(slot<float>(0), 0.0F, 8);
    SetMaskNorm();
    Duplicate(slot<float>(1), 0.0F, 8, 1, 1, 8);
  };
  EXPECT_TRUE(findings_of(kernel).empty());
}

ARCH_TEST(State, ThePadValueOutlivesAReset) {
  const Gm<float> x(8);
  run_clean([&] {
    SetPadValue(5.0F);
    const TPipe pipe;
    DataCopyPad(slot<float>(0), x.at(), {1, 4, 0, 0, 0}, {false, 0, 1, 0});
    EXPECT_THAT(read(slot<float>(0), 2), ElementsAre(0, 5));
  });
}

// How many floats two repeats under the preset mask write, after `call`. Before it the register
// holds 7: three lanes in each repeat, or seven elements in counter mode.
int written_after(MaskMode mode, const std::function<void()>& call) {
  int written = -1;
  run_clean([&] {
    Duplicate(slot<float>(0), 0.0F, 128);
    Duplicate(slot<float>(2), 0.0F, 256);
    PipeBarrier<PIPE_V>();
    if (mode == MaskMode::COUNTER) SetMaskCount();
    SetVectorMask<float>(0, 7);
    call();
    Duplicate<float, false>(slot<float>(0), 1.0F, MASK_PLACEHOLDER, 2, 1, 8);
    const std::vector<float> values = read(slot<float>(0), 128);
    written = static_cast<int>(std::count(values.begin(), values.end(), 1));
  });
  return written;
}

// As in CANN's implementation of each call.
ARCH_TEST(Mask, WhatEachCallLeaves) {
  using enum MaskMode;
  const auto dst = [] { return slot<float>(1); };
  const auto x = [] { return slot<float>(2); };
  const auto offsets = [] { return slot<uint32_t>(2); };
  static constexpr std::array<uint64_t, 2> five_lanes{31, 0};
  const uint64_t* const bits = five_lanes.data();
#define EXPECT_LEAVES(mode, call, on_2201, on_3510) \
  EXPECT_EQ(written_after(mode, [&] { call; }), (std::array{on_3510, on_2201}[is_2201]))
  EXPECT_LEAVES(NORMAL, Abs(dst(), x(), 8), 128, 6);
  EXPECT_LEAVES(COUNTER, Abs(dst(), x(), 8), 128, 7);
  EXPECT_LEAVES(COUNTER, Silu(dst(), x(), 8), 128, 7);
  EXPECT_LEAVES(COUNTER, ReduceSum(dst(), x(), slot<float>(3), 8), 128, 7);
  EXPECT_LEAVES(NORMAL, Abs(dst(), x(), 10, 1, {}), 20, 6);
  EXPECT_LEAVES(NORMAL, Abs(dst(), x(), bits, 1, {}), 10, 10);
  EXPECT_LEAVES(COUNTER, Abs(dst(), x(), bits, 1, {}), 31, 7);
  EXPECT_LEAVES(COUNTER, WholeReduceSum(dst(), x(), bits, 1, 1, 1, 8), 31, 31);
  EXPECT_LEAVES(NORMAL, Brcb(dst(), x(), 1, {}), 128, 6);
  EXPECT_LEAVES(NORMAL, Compare(slot<uint8_t>(1), x(), x(), CMPMODE::EQ, 64), 6, 6);
  EXPECT_LEAVES(NORMAL, Compare(slot<uint8_t>(1), x(), x(), CMPMODE::EQ, bits, 1, {}), 6, 10);
  EXPECT_LEAVES(NORMAL, Compare(x(), x(), CMPMODE::EQ, 10, {}), 20, 6);
  EXPECT_LEAVES(NORMAL, Gather(dst(), x(), offsets(), 0, 64 + 9), 18, 6);
  EXPECT_LEAVES(NORMAL, Gather(dst(), x(), offsets(), 0, 10, 1, 8), 20, 20);
  EXPECT_LEAVES(NORMAL, ReduceMax(dst(), x(), slot<float>(3), 9), 18, 6);
  EXPECT_LEAVES(COUNTER, CreateVecIndex(dst(), 0.0F, 8), 7, 7);
  EXPECT_LEAVES(NORMAL, CreateVecIndex(dst(), 0.0F, 64), 16, 6);
  EXPECT_LEAVES(NORMAL, CreateVecIndex(dst(), 0.0F, 64 + 9), 18, 6);
  constexpr auto same_bits = SELMODE::VSEL_CMPMASK_SPR;
  EXPECT_LEAVES(
      COUNTER, (Select<float, uint32_t, false>(dst(), offsets(), x(), x(), same_bits, bits, 1, {})),
      31, 31);
}

// As CANN's Broadcast does.
ARCH_TEST(Mask, CounterModeOutlivesBrcb) {
  run_clean([] {
    const auto x = slot_of(2, counting<float>(16));
    SetMaskCount();
    Brcb(slot<float>(1), x, 2, {});
    PipeBarrier<PIPE_V>();
    SetVectorMask<float, MaskMode::COUNTER>(128);
    Copy<float, false>(slot<float>(0), slot<float>(1), MASK_PLACEHOLDER, 1, {1, 1, 8, 8});
    EXPECT_THAT(read(slot<float>(0)[119], 9), ElementsAre(14, 15, 15, 15, 15, 15, 15, 15, 15));
  });
}

#if __NPU_ARCH__ == 2201
ARCH_TEST(Mask, SomeFormsNeedNormalMode) {
  const auto needs_normal_mode = [](const std::function<void()>& call) {
    expect_twins(Kind::bad_parameter, [&](bool mended) {
      Duplicate(slot<float>(2), 0.0F, 128);
      PipeBarrier<PIPE_V>();
      if (!mended) SetMaskCount();
      call();
    });
  };
  needs_normal_mode([] { FAULTY(Abs(slot<float>(1), slot<float>(2), 10, 1, {})); });
  needs_normal_mode(
      [] { FAULTY(Gather(slot<float>(1), slot<float>(2), slot<uint32_t>(2), 0, 9)); });
  needs_normal_mode([] { FAULTY(ReduceMax(slot<float>(1), slot<float>(2), slot<float>(3), 9)); });
  needs_normal_mode([] { FAULTY(CreateVecIndex(slot<float>(1), 0.0F, 9)); });
}

ARCH_TEST(Mask, AReductionInStepsLeavesItsOwn) {
  expect_twins(Kind::unset_state, [](bool mended) {
    OTHER(ReduceMax(slot<float>(1), slot<float>(2), slot<float>(3), 128));
    if (mended) ResetMask();
    FAULTY(Duplicate<float, false>(slot<float>(0), 0.0F, MASK_PLACEHOLDER, 1, 1, 8));
  });
}

ARCH_TEST(Mask, SelectOverwritesTheCompareMask) {
  expect_twins(Kind::never_written, [](bool mended) {
    const auto x = slot_of(2, counting<float>(64));
    Compare(x, x, CMPMODE::EQ, 64, {});
    if (!mended) {
      Select(slot<float>(1), slot<uint8_t>(2), x, 0.0F, SELMODE::VSEL_TENSOR_SCALAR_MODE, 8);
    }
    GetCmpMask(slot<uint8_t>(0));
    sync<HardEvent::V_S>();
    FAULTY(static_cast<void>(slot<uint8_t>(0).GetValue(0)));
  });
}

ARCH_TEST(Mask, GatherHasOneCallsRepeats) {
  expect_twins(Kind::bad_parameter, [](bool mended) {
    constexpr int wraps = 256 * 64;
    Duplicate(slot<uint32_t>(0, wraps), 0U, wraps);
    PipeBarrier<PIPE_V>();
    FAULTY(Gather(slot<float>(8, wraps), slot<float>(16), slot<uint32_t>(0, wraps), 0,
                  mended ? wraps - 1 : wraps));
  });
}
#endif

}  // namespace
