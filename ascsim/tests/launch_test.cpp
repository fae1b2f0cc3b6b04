// Launching: blocks, tiling, printing, the environment, and what a caller gets back.

#include <malloc.h>

#include <cstdlib>

#include "support.h"

namespace {

using namespace kit;
using testing::ExitedWithCode;
using testing::ThrowsMessage;

struct Tiling {
  int32_t scale;
};

__global__ __aicore__ void number_blocks(GM_ADDR y, GM_ADDR tiling_data) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  REGISTER_TILING_DEFAULT(Tiling);
  GET_TILING_DATA(tiling, tiling_data);  // NOLINT(misc-const-correctness)
  GlobalTensor<int32_t> out;
  out.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(y));
  if (TILING_KEY_IS(7)) out.SetValue(16 * GetBlockIdx(), tiling.scale * block_idx + GetBlockNum());
}

__global__ __aicore__ void racy(GM_ADDR /*unused*/, GM_ADDR y) {
  InitSocState();
  GlobalTensor<uint8_t> out;
  out.SetGlobalBuffer(y);
  Duplicate(slot<float>(0), 0.0F, 8);
  DataCopy(out[32 + 16 * GetBlockIdx()], slot<uint8_t>(0), 32);
}

ARCH_TEST(Launch, GivesEachBlockItsIndexAndTheTiling) {
  const Gm<int32_t> y(16 * 100);
  const Gm<Tiling> tiling({Tiling{3}});
  ICPU_SET_TILING_KEY(7);
  ICPU_RUN_KF(number_blocks, 100, reinterpret_cast<uint8_t*>(y.data()),
              reinterpret_cast<uint8_t*>(tiling.data()));
  for (int block = 0; block < 100; ++block) EXPECT_EQ(y.data()[16 * block], 3 * block + 100);
}

ARCH_TEST(Launch, ReportsTheSameOnAnyNumberOfThreads) {
  const Gm<uint8_t> y(1024);
  const auto report = [&](int threads) {
    return ascsim::launch(chip, {.threads = threads}, 40, racy, nullptr, y.data());
  };
  const ascsim::Report first = report(1);
  ASSERT_EQ(first.findings.size(), 2);
  EXPECT_THAT(to_string(first.findings[1]), HasSubstr("on core 1, byte 48 of kernel argument 1"));
  for (const int threads : {2, 3, 8}) EXPECT_EQ(to_string(report(threads)), to_string(first));
}

ARCH_TEST(Launch, PrintsInTheOrderOfTheBlocks) {
  testing::internal::CaptureStdout();
  run_clean([] { AscendC::printf("%d:%.1f%s", GetBlockIdx(), half(0.5), " "); }, 4, {.threads = 4});
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "0:0.5 1:0.5 2:0.5 3:0.5 ");
}

ARCH_TEST(Launch, RefusesWhatItCannotRun) {
  const auto refuses = [](const char* text) {
    return ThrowsMessage<std::logic_error>(HasSubstr(text));
  };
  const auto on = [](const char* name, int blocks) {
    return [=] { static_cast<void>(ascsim::launch(name, {}, blocks, [] { InitSocState(); })); };
  };
  EXPECT_THAT(on("310p", 1), refuses("expected one of 910b1"));
  EXPECT_THAT(on(chip, 0), refuses("the block count is 0"));
  EXPECT_THAT(on(is_2201 ? "Ascend950" : "910B4", 1), refuses("was compiled for"));
  EXPECT_THAT([] { GetBlockIdx(); }, refuses("outside a kernel"));
  int not_from_gm_alloc = 0;
  EXPECT_THAT([&] { GmFree(&not_from_gm_alloc); }, refuses("not from GmAlloc"));
}

ARCH_TEST(LaunchDeathTest, RunKfPrintsFindingsAndObeysTheEnvironment) {
  const Gm<uint8_t> y(64);
  const auto run_with = [&](const char* name, const char* value) {
    setenv(name, value, 1);
    ICPU_RUN_KF(racy, 1, nullptr, y.data());
    std::_Exit(0);
  };
  EXPECT_EXIT(run_with("ASCSIM_CHECKS", "on"), ExitedWithCode(1),
              "launch_test.cpp:[0-9]+: error: .race. DataCopy.*1 finding in racy");
  EXPECT_EXIT(run_with("ASCSIM_CHECKS", "off"), ExitedWithCode(0), "checks are off");
  EXPECT_EXIT(run_with("ASCSIM_CHECKS", "no"), ExitedWithCode(1), "expected on or off");
  EXPECT_EXIT(run_with("ASCSIM_ULP_SEED", "1x"), ExitedWithCode(1), "expected a whole number");
  EXPECT_EXIT(run_with("ASCSIM_CHIP", is_2201 ? "910b1" : "950dt"), ExitedWithCode(1),
              "racy on (910b1|950dt)");
  EXPECT_EXIT(run_with("ASCSIM_CHIP", is_2201 ? "950" : "910b"), ExitedWithCode(1), "compiled for");
}

// ASan has an allocator of its own.
#ifndef __SANITIZE_ADDRESS__
ARCH_TEST(Launch, TheCheckersMemoryDoesNotGrowWithTheLoop) {
  constexpr int rows = 3000;
  constexpr int columns = 7 * 16 + 8;
  const Gm<float> x(rows * columns);
  const Gm<float> y(rows * columns);
  const auto heap = [] { return static_cast<int64_t>(mallinfo2().uordblks + mallinfo2().hblkhd); };
  run_clean([&] {
    int64_t early = 0;
    for (int row = 0; row < rows; ++row) {
      if (row == 100) early = heap();
      // Every other block of the row, so that nothing is contiguous, and a shorter tail.
      for (int column = 0; column < columns; column += 16) {
        const DataCopyExtParams piece(1, column + 8 == columns ? 12 : 32, 0, 0, 0);
        DataCopyPad(slot<float>(0), x.at(row * columns + column), piece, {});
        sync<HardEvent::MTE2_MTE3>();
        DataCopyPad(y.at(row * columns + column), slot<float>(0), piece);
        sync<HardEvent::MTE3_MTE2>();
      }
    }
    EXPECT_LT(heap() - early, 1024);
  });
}
#endif

}  // namespace
