// The causes in the timing model, one at a time. Its times are computed, so these cannot flake.

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "support.h"

namespace kit {
namespace {

using ascsim::Bound;
using ascsim::Start;
using ascsim::Timing;

constexpr double cycles_per_us = is_2201 ? 1800 : 1650;
constexpr uint32_t tile = 8192;  // Bytes.

Timing time(const std::function<void()>& kernel, int blocks = 1, ascsim::Options options = {}) {
  options.checks = false;
  options.timing = true;
  return ascsim::launch(chip, options, blocks, kernel).timing.value_or(Timing{});
}

double work_us(const Timing& timing) { return timing.task_us - timing.launch_us; }

/// Each block reads its share of `bytes`, into one buffer and without waiting.
void read_share(const Gm<uint8_t>& memory, std::int64_t bytes, bool uses_l2 = true) {
  GlobalTensor<uint8_t> tensor = memory.at(bytes / GetBlockNum() * GetBlockIdx());
  if (!uses_l2) tensor.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
  for (std::int64_t at = 0; at < bytes / GetBlockNum(); at += tile) {
    DataCopy(slot<uint8_t>(0), tensor[at], tile);
  }
}

ARCH_TEST(Timing, IsGivenOnlyIfAskedForAndClean) {
  EXPECT_FALSE(run([] {}).timing);
  EXPECT_TRUE(run([] {}, 1, {.timing = true}).timing);
  EXPECT_FALSE(run([] { Trap(); }, 1, {.timing = true}).timing);
}

ARCH_TEST(Timing, ALaunchTakesLongerOnMoreCores) {
  const Timing one = time([] {});
  EXPECT_DOUBLE_EQ(one.task_us, one.launch_us);
  EXPECT_EQ(one.bound, Bound::launch);
  EXPECT_GT(time([] {}, 40).task_us, one.task_us + 0.3);
}

ARCH_TEST(Timing, AWarmLaunchStartsSoonerAndFindsItsDataInL2) {
  constexpr std::int64_t bytes = 1 << 20;
  const Gm<uint8_t> memory(bytes);
  const auto after = [&](Start start) {
    return time([&] { read_share(memory, bytes); }, 16, {.start = start});
  };
  const Timing cold = after(Start::cold);
  const Timing flushed = after(Start::flushed);
  const Timing warm = after(Start::warm);
  EXPECT_EQ(warm.start, Start::warm);
  EXPECT_EQ(warm.hbm_us, 0);
  EXPECT_EQ(flushed.hbm_us, cold.hbm_us);
  EXPECT_LT(warm.launch_us, flushed.launch_us);
  EXPECT_LE(flushed.launch_us, cold.launch_us);
  const double roof = ascsim::streaming_us(chip, bytes, 0, {.start = Start::warm});
  EXPECT_LE(roof, warm.task_us + 0.01);
  EXPECT_LT(roof, ascsim::streaming_us(chip, bytes, 0));
}

ARCH_TEST(Timing, TheClockCanBeSet) {
  const auto at = [](int mhz) {
    return time([] { Duplicate(slot<float>(0), 1.0F, 2048); }, 1, {.clock_mhz = mhz});
  };
  EXPECT_DOUBLE_EQ(at(1000).vec_us, 2 * at(2000).vec_us);
  EXPECT_THROW(at(2), std::invalid_argument);
}

ARCH_TEST(Timing, ComesWithTheErrorSeenOnTasksOfItsKind) {
  const auto after = [](int calls, Start start) {
    const auto kernel = [=] {
      for (int i = 0; i < calls; ++i) Exp(slot<float>(5, 8192), slot<float>(1, 8192), 8192);
    };
    return time(kernel, 1, {.start = start}).error;
  };
  const ascsim::SeenError error = after(500, Start::cold);
  EXPECT_GT(error.median, 0);
  EXPECT_LE(error.median, error.worst);
  EXPECT_THAT(error.basis,
              testing::AllOf(HasSubstr("long tasks"), testing::Not(HasSubstr("none"))));
  EXPECT_THAT(after(0, Start::flushed).basis,
              testing::ContainsRegex("short tasks.*but none was a flushed launch"));
}

ARCH_TEST(Timing, AQueueCostsTheScalarPipeMoreThanItsFlags) {
  const auto rounds = [](int count) {
    return time([=] {
             TPipe pipe;
             TQue<TPosition::VECIN, 1> queue;
             pipe.InitBuffer(queue, 1, 32);
             for (int i = 0; i < count; ++i) {
               queue.EnQue(queue.AllocTensor<float>());
               const LocalTensor<float> tensor = queue.DeQue<float>();
               queue.FreeTensor(tensor);
             }
           })
        .scalar_us;
  };
  EXPECT_NEAR((rounds(11) - rounds(1)) * cycles_per_us / 10, 100, 20);
}

ARCH_TEST(Timing, CoresTakeTurnsToWritePartsOfOneLine) {
  const Gm<float> memory(32 * 128);
  const auto apart = [&](int floats) {
    return work_us(time(
        [&] {
          for (int i = 0; i < 4; ++i) {
            DataCopyPad(memory.at(GetBlockIdx() * floats + i), slot<float>(0),
                        DataCopyExtParams(1, 4, 0, 0, 0));
          }
        },
        32));
  };
  EXPECT_GT(apart(4), 2 * apart(128));
}

ARCH_TEST(Timing, BlocksBeyondTheCoresWaitTheirTurn) {
  const int cores = ascsim::find_chip(chip).vector_cores;
  const auto kernel = [] { Duplicate(slot<float>(0), 1.0F, 2048); };
  EXPECT_NEAR(time(kernel, 3 * cores).vec_us, 3 * time(kernel, cores).vec_us, 1e-9);
}

ARCH_TEST(Timing, PipesOverlapUnlessAFlagHoldsThemBack) {
  const Gm<uint8_t> memory(tile);
  const auto kernel = [&](bool waits) {
    return time([&] {
      for (int i = 0; i < 200; ++i) {
        DataCopy(slot<uint8_t>(0), memory.at(), tile);
        if (waits) sync<HardEvent::MTE2_V>();
        Exp(slot<float>(1, 8192), slot<float>(1, 8192), 8192);
        if (waits) sync<HardEvent::V_MTE2>();
      }
    });
  };
  const Timing apart = kernel(false);
  const Timing in_turn = kernel(true);
  EXPECT_EQ(apart.bound, Bound::vector);
  EXPECT_NEAR(work_us(apart), apart.vec_us, 0.1);
  const double for_each_flag_us = (work_us(in_turn) - in_turn.vec_us - in_turn.mte2_us) / 400;
  EXPECT_NEAR(for_each_flag_us * cycles_per_us, 5, 2);
}

ARCH_TEST(Timing, AScalarLoopHoldsBackWhatFollowsIt) {
  const Timing timing = time([] {
    for (int i = 0; i < 2000; ++i) slot<float>(0).SetValue(i, 1);
    Duplicate(slot<float>(1), 1.0F, 64);
  });
  EXPECT_EQ(timing.bound, Bound::scalar);
  EXPECT_NEAR(work_us(timing), timing.scalar_us - time([] {}).scalar_us + timing.vec_us, 0.01);
}

ARCH_TEST(Timing, AScalarReadOfGlobalMemoryWaitsOnceForEachLine) {
  const Gm<float> memory(4096);
  const auto reading = [&](int step) {
    return work_us(time([&] {
      for (int i = 0; i < 64; ++i) {
        for (const int start : {0, 2048}) static_cast<void>(memory.at(start).GetValue(i * step));
      }
    }));
  };
  EXPECT_GT(reading(16), 5 * reading(1));
}

ARCH_TEST(Timing, BlocksInOneBankGroupTakeTurns) {
  const auto with_stride = [](uint16_t blocks) {
    return time(
        [=] { Adds(slot<float>(10, 8192), slot<float>(0), 1.0F, 64, 100, {blocks, 1, 0, 0}); });
  };
  EXPECT_EQ(with_stride(17).bank_conflict_us, 0);
  EXPECT_NEAR(with_stride(16).bank_conflict_us * cycles_per_us, 700, 1e-6);
  EXPECT_NEAR((with_stride(16).vec_us - with_stride(17).vec_us) * cycles_per_us, 700, 1e-6);
}

ARCH_TEST(Timing, CoresShareHbm) {
  constexpr std::int64_t bytes = 16 << 20;
  const Gm<uint8_t> memory(bytes);
  const auto on = [&](int blocks) {
    return time([&] { read_share(memory, bytes); }, blocks, {.start = Start::flushed});
  };
  EXPECT_EQ(on(2).bound, Bound::mte2);
  EXPECT_NEAR(work_us(on(2)) / work_us(on(4)), 2, 0.05);
  EXPECT_EQ(on(32).bound, Bound::hbm);
  EXPECT_NEAR(work_us(on(32)), on(32).hbm_us, 0.5);
}

ARCH_TEST(Timing, L2StartsEmptyUnlessKeptAndTakesNothingThatSkipsIt) {
  constexpr std::int64_t bytes = 1 << 20;
  const Gm<uint8_t> memory(bytes);
  const auto hbm_us = [&](const ascsim::Options& options, bool uses_l2) {
    return time([&] { read_share(memory, bytes, uses_l2); }, 4, options).hbm_us;
  };
  const double cold = hbm_us({}, true);
  EXPECT_GT(cold, 0);
  EXPECT_EQ(hbm_us({}, true), cold);
  const ascsim::Options kept{.l2 = ascsim::make_l2()};
  EXPECT_EQ(hbm_us(kept, false), cold);
  EXPECT_EQ(hbm_us(kept, true), cold);
  EXPECT_EQ(hbm_us(kept, true), 0);
}

ARCH_TEST(Timing, L2KnowsABufferByItsBytes) {
  constexpr std::int64_t half = 1 << 18;
  std::vector<uint8_t> memory(2 * half + 64);
  const auto hbm_us = [&](const auto& l2, std::int64_t begin, std::int64_t bytes) {
    const auto kernel = [&] {
      GlobalTensor<uint8_t> tensor;
      tensor.SetGlobalBuffer(&memory[begin]);
      for (std::int64_t at = 0; at < bytes; at += tile) {
        DataCopy(slot<uint8_t>(0), tensor[at], tile);
      }
    };
    const ascsim::Buffer buffer{&memory[begin], static_cast<std::size_t>(bytes)};
    return time(kernel, 1, {.buffers = {buffer}, .l2 = l2}).hbm_us;
  };
  const auto whole_first = ascsim::make_l2();
  const double all = hbm_us(whole_first, 0, 2 * half);
  EXPECT_EQ(hbm_us(whole_first, half, half), 0);
  EXPECT_EQ(hbm_us(whole_first, 64, half), 0);
  const auto slice_first = ascsim::make_l2();
  EXPECT_NEAR(hbm_us(slice_first, half, half), all / 2, 1e-9);
  EXPECT_NEAR(hbm_us(slice_first, 0, 2 * half), all / 2, 1e-9);
}

ARCH_TEST(Timing, L2ForgetsWhatWasFreed) {
  constexpr std::int64_t bytes = 1 << 18;
  const ascsim::Options kept{.l2 = ascsim::make_l2()};
  for (int i = 0; i < 4; ++i) {  // The host soon gives the same address again.
    const Gm<uint8_t> memory(bytes);
    EXPECT_GT(time([&] { read_share(memory, bytes); }, 1, kept).hbm_us, 0);
  }
}

ARCH_TEST(Timing, WritesReachHbmOnlyWhenL2Overflows) {
  const double l2 = is_2201 ? 192 << 20 : 128 << 20;
  const auto rate = [](double bytes) {
    return bytes / ascsim::streaming_us(chip, 0, static_cast<std::size_t>(bytes),
                                        {.start = Start::flushed});
  };
  EXPECT_GT(rate(l2 / 8), 1.3 * rate(2 * l2));
}

ARCH_TEST(Timing, ShortAndMisalignedCopiesCostMore) {
  const Gm<uint8_t> memory(1 << 20);
  const auto copying = [&](uint32_t bytes, uint32_t shift) {
    return time([&] {
      for (uint32_t i = 0; i < 65536 / bytes; ++i) {
        DataCopy(slot<uint8_t>(0), memory.at(2 * i * bytes + shift), bytes);
      }
    });
  };
  EXPECT_GT(work_us(copying(128, 0)), 3 * work_us(copying(tile, 0)));
  EXPECT_GT(copying(512, 32).hbm_us, 1.2 * copying(512, 0).hbm_us);
}

ARCH_TEST(Timing, TheRoofIsARealKernelsTime) {
  constexpr std::int64_t bytes = 8 << 20;
  const Gm<uint8_t> memory(bytes);
  const auto on = [&](int blocks) {
    return time([&] { read_share(memory, bytes, false); }, blocks).task_us;
  };
  const double real = std::min(on(8), on(16));
  EXPECT_LE(ascsim::streaming_us(chip, bytes, 0), real + 0.01);
  EXPECT_GT(ascsim::streaming_us(chip, bytes, 0), 0.92 * real);
}

ARCH_TEST(Timing, DoesNotDependOnTheHostsThreads) {
  const Gm<uint8_t> memory(1 << 20);
  const auto on = [&](int threads) {
    return time([&] { read_share(memory, 1 << 20); }, 16, {.threads = threads}).task_us;
  };
  EXPECT_EQ(on(1), on(3));
}

std::vector<std::string> lines_of(const std::string& path) {
  std::ifstream file(path);
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  std::filesystem::remove(path);
  return lines;
}

ARCH_TEST(Timing, AppendsToTheProfileAndReplacesTheTrace) {
  const std::string stem = testing::TempDir() + "ascsim_" + std::to_string(getpid());
  const ascsim::Options options{
      .profile_file = stem + ".jsonl", .trace_file = stem + ".json", .name = "a\"\u00a0"};
  run_clean([] { Duplicate(slot<float>(0), 1.0F, 64); }, 1, options);
  run_clean([] { FAULTY(CreateVecIndex(slot<float>(0), 1.0F, 64)); }, 2, options);
  EXPECT_THAT(lines_of(options.profile_file),
              ElementsAre(HasSubstr("\"a\\u0022\u00a0\","), HasSubstr(R"("blocks":2,)")));
  const std::vector<std::string> trace = lines_of(options.trace_file);
  EXPECT_THAT(trace, testing::Contains(
                         HasSubstr(R"(timing_test.cpp","line":)" + std::to_string(faulty_line)))
                         .Times(2));
  EXPECT_THAT(trace, testing::Not(testing::Contains(HasSubstr("Duplicate"))));
}

ARCH_TEST(Timing, RefusesAFileThatCannotBeWrittenBeforeItRuns) {
  bool has_run = false;
  EXPECT_THROW(run([&] { has_run = true; }, 1, {.trace_file = "/dev/null/trace"}),
               std::invalid_argument);
  EXPECT_FALSE(has_run);
}

ARCH_TEST(Timing, ThrowsIfTheDiskIsFull) {
  EXPECT_THROW(run([] {}, 1, {.profile_file = "/dev/full"}), std::system_error);
  EXPECT_THROW(run([] {}, 1, {.trace_file = "/dev/full"}), std::system_error);
}

#if __NPU_ARCH__ == 3510
using Register = Reg::RegTensor<float>;

/// The cycles of one call of `body`, in a long loop over two registers.
template <class Body>
double cycles_of(Body body) {
  const auto with = [&](int times) {
    return time([&] {
             __VEC_SCOPE__ {
               Register a;
               Register b;
               Reg::MaskReg all = Reg::CreateMask<float>();
               for (int i = 0; i < times; ++i) body(a, b, all);
             }
           }).vec_us *
           cycles_per_us;
  };
  return (with(2000) - with(1000)) / 1000;
}

TEST(Sim3510Timing, IndependentStepsIssueInPairsAndDependentOnesWait) {
  EXPECT_NEAR(cycles_of([](auto& a, auto& b, auto& all) { Reg::Add(a, b, b, all); }), 0.5, 0.01);
  EXPECT_NEAR(cycles_of([](auto& a, auto& b, auto& all) { Reg::Add(a, a, b, all); }), 3, 0.01);
  EXPECT_NEAR(cycles_of([](auto& a, auto& b, auto& all) { Reg::Exp(a, b, all); }), 2, 0.01);
}

TEST(Sim3510Timing, TheCompilerFusesCallsThatTakeEachOthersResults) {
  const auto cycles = [](int source, bool fuses) {
    const auto kernel = [=] {
      Adds(slot<float>(1), slot<float>(0), 1.0F, 2048);
      PipeBarrier<PIPE_V>();
      Muls(slot<float>(2), slot<float>(source), 2.0F, 2048);
    };
    return time(kernel, 1, {.vf_fusion = fuses}).vec_us * cycles_per_us;
  };
  EXPECT_EQ(cycles(0, true), cycles(0, false));
  EXPECT_GT(cycles(1, false) - cycles(1, true), 30);
}

TEST(Sim3510Timing, AShortInnerLoopCostsItsStart) {
  EXPECT_NEAR(cycles_of([](auto& a, auto& b, auto& all) {
                for (int i = 0; i < 2; ++i) Reg::Add(a, b, b, all);
                Reg::Mul(a, b, b, all);
              }),
              6.44, 0.05);
}

TEST(Sim3510Timing, ABarrierHoldsALoadBackUntilTheStoreHasEnded) {
  const auto with = [](bool barrier) {
    return cycles_of([barrier](auto& a, auto& /*b*/, auto& all) {
      Reg::LoadAlign(a, slot<float>(0).GetPhyAddr());
      Reg::StoreAlign(slot<float>(1).GetPhyAddr() + 64, a, all);
      if (barrier) Reg::LocalMemBar<Reg::MemType::VEC_STORE, Reg::MemType::VEC_LOAD>();
    });
  };
  EXPECT_NEAR(with(false), 1, 0.01);
  EXPECT_NEAR(with(true), 18, 0.01);
}
#endif

}  // namespace
}  // namespace kit
