// Memory from GmAlloc: its poison and its guards. They are the same on both architectures.

#include <sys/mman.h>

#include <cmath>
#include <csignal>
#include <memory>

#include "support.h"

namespace {

using namespace kit;

// Global memory that nothing has written.
template <typename T>
struct Fresh {
  explicit Fresh(std::size_t size) : memory(static_cast<T*>(GmAlloc(size * sizeof(T))), GmFree) {
    tensor.SetGlobalBuffer(memory.get());
  }
  std::unique_ptr<T, void (*)(void*)> memory;
  GlobalTensor<T> tensor;
};

TEST(SimPoison, IsNanInEveryType) {
  const Fresh<float> floats(2);
  const Fresh<half> halves(4);
  const Fresh<bfloat16_t> brains(4);
  for (int i = 0; i < 4; ++i) {
    EXPECT_TRUE(std::isnan(floats.memory.get()[i % 2]));
    EXPECT_TRUE(std::isnan(static_cast<float>(halves.memory.get()[i])));
    EXPECT_TRUE(std::isnan(static_cast<float>(brains.memory.get()[i])));
  }
}

TEST(SimPoison, AKernelMustNotAddToAnOutputThatNothingWrote) {
  const Fresh<float> whole(8);
  const Fresh<float> all_but_one(8);
  std::fill_n(whole.memory.get(), 8, 1.0F);
  std::fill_n(all_but_one.memory.get(), 7, 1.0F);
  expect_twins(Kind::never_written, [&](bool mended) {
    const Fresh<float>& out = mended ? whole : all_but_one;
    OTHER(DataCopy(slot<float>(0), out.tensor, 8));
    sync<HardEvent::MTE2_V>();
    Adds(slot<float>(0), slot<float>(0), 1.0F, 8);
    sync<HardEvent::V_MTE3>();
    FAULTY(DataCopy(out.tensor, slot<float>(0), 8));
  });
}

TEST(SimPoison, AWorkspaceIsReadOnlyWhereItWasWritten) {
  const Fresh<half> workspace(64);
  run_clean([&] { DataCopy(workspace.tensor, slot_of(0, counting<half>(16)), 16); });
  expect_twins(Kind::never_written, [&](bool mended) {
    FAULTY(static_cast<void>(workspace.tensor.GetValue(mended ? 15 : 20)));
  });
  expect_twins(Kind::never_written, [&](bool mended) {
    const NdDmaParams<half, 1> every_other{{{2}, {1}, {16}, {0}, {0}}, 0};
    OTHER(DataCopy(slot<half>(0), workspace.tensor, every_other));
    sync<HardEvent::MTE2_S>();
    FAULTY(static_cast<void>(slot<half>(0).GetValue(mended ? 7 : 10)));
  });
}

TEST(SimPoison, BytesThatMatchByChanceAreData) {
  const Fresh<uint8_t> x(64);
  // Every fourth byte is changed. Up to 31, the others are as if the host had written those values.
  for (int i = 0; i < 32; i += 4) x.memory.get()[i] = 0;
  run_clean([&] {
    DataCopy(slot<uint8_t>(0), x.tensor, 64);
    const std::vector<uint8_t> copied = read(slot<uint8_t>(0), 32);
    for (int i = 0; i < 32; ++i) EXPECT_EQ(x.tensor.GetValue(i), copied[i]);
  });
}

ascsim::Report write_at(std::int64_t index, const ascsim::Options& options = {}) {
  const Gm<float> y(100);
  return ascsim::launch(
      chip, options, 3,
      [=](volatile float* /*unused*/, float* to) {
        FAULTY(InitSocState());
        if (GetBlockIdx() > 0) static_cast<volatile float*>(to)[index] = 1;
      },
      nullptr, y.data());
}

TEST(SimGuards, StopARawPointerAfterTheLastCall) {
  for (const std::int64_t index : {128, 100'000, -100'000}) {
    const ascsim::Report report = write_at(index, {.checks = false, .threads = 3});
    ASSERT_EQ(report.findings.size(), 1);
    EXPECT_EQ(report.findings[0].where.line, faulty_line);
    EXPECT_THAT(to_string(report), HasSubstr("[out-of-bounds] a raw pointer: reaches outside"));
    EXPECT_THAT(to_string(report),
                HasSubstr("core 1, byte " + std::to_string(4 * index) + " of kernel argument 1"));
  }
}

TEST(SimGuards, AWriteJustOutsideIsFoundAfterTheLaunch) {
  EXPECT_TRUE(write_at(99, {.threads = 1}).ok());
  EXPECT_THAT(to_string(write_at(100, {.threads = 1})), HasSubstr("byte 400 of kernel argument 1"));
  EXPECT_THAT(to_string(write_at(-1, {.threads = 1})), HasSubstr("byte -4 of kernel argument 1"));
}

TEST(SimGuards, StopAReadOutsideUb) {
  const ascsim::Report report = run([] {
    const volatile float* const first = slot<float>(0).GetPhyAddr();
    AscendC::printf("%f", float{first[-1]});
  });
  EXPECT_THAT(to_string(report), testing::AllOf(HasSubstr("outside UB"), HasSubstr("address -4")));
}

TEST(SimGuards, LeaveOtherFaultsToTheProgramsHandler) {
  static void* page = nullptr;
  page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  struct sigaction opens{};
  struct sigaction before{};
  opens.sa_handler = [](int /*signal*/) { mprotect(page, 1, PROT_READ | PROT_WRITE); };
  sigaction(SIGSEGV, &opens, &before);
  run_clean([] { *static_cast<volatile char*>(page) = 7; });
  EXPECT_FALSE(write_at(128).ok());
  struct sigaction after{};
  sigaction(SIGSEGV, &before, &after);
  EXPECT_EQ(after.sa_handler, opens.sa_handler);
  EXPECT_EQ(*static_cast<char*>(page), 7);
  munmap(page, 1);
}

TEST(SimGuardsDeathTest, AFaultWithoutAHandlerStillEndsTheProgram) {
  const auto fault = [] {
    std::signal(SIGSEGV, SIG_DFL);
    void* const page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    run([&] { *static_cast<volatile char*>(page) = 7; });
  };
  EXPECT_EXIT(fault(), testing::KilledBySignal(SIGSEGV), "");
}

}  // namespace
