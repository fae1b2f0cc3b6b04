// Cores that work together: barriers, flags and atomics.

#include "support.h"

namespace {

using namespace kit;

// Writes eight times its own number to its block of `to`.
void publish(const Gm<float>& to) {
  Duplicate(slot<float>(0), static_cast<float>(GetBlockIdx()), 8);
  sync<HardEvent::V_MTE3>();
  OTHER(DataCopy(to.at(8 * GetBlockIdx()), slot<float>(0), 8));
}

// Copies block `from` of `shared` to its own of `out`.
void fetch(const Gm<float>& out, const Gm<float>& shared, int64_t from) {
  FAULTY(DataCopy(slot<float>(1), shared.at(8 * from), 8));
  sync<HardEvent::MTE2_MTE3>();
  DataCopy(out.at(8 * GetBlockIdx()), slot<float>(1), 8);
}

int64_t next_core() { return (GetBlockIdx() + 1) % GetBlockNum(); }

Floats first_of_blocks(const Gm<float>& memory) {
  Floats firsts;
  for (std::size_t i = 0; i < memory.values().size(); i += 8) firsts.push_back(memory.data()[i]);
  return firsts;
}

ARCH_TEST(Cores, SyncAllOrdersThemOnAnyNumberOfThreads) {
  for (const int threads : {1, 2, 7}) {
    const Gm<float> shared(40);
    const Gm<float> out(40);
    const auto kernel = [&](bool mended) {
      publish(shared);
      if (mended) SyncAll();
      fetch(out, shared, next_core());
    };
    expect_twins(Kind::core_conflict, kernel, 5, {.threads = threads});
    run_clean([&] { kernel(true); }, 5, {.threads = threads});
    EXPECT_THAT(first_of_blocks(out), ElementsAre(1, 2, 3, 4, 0));
  }
}

ARCH_TEST(Cores, ALoopNeedsABarrierAfterItsReadsToo) {
  const Gm<float> shared(24);
  const Gm<float> out(24);
  const auto kernel = [&](bool mended) {
    for (int pass = 0; pass < 30; ++pass) {
      publish(shared);
      SyncAll();
      fetch(out, shared, next_core());
      mended ? SyncAll() : PipeBarrier<PIPE_ALL>();
    }
  };
  expect_twins(Kind::core_conflict, kernel, 3);
}

ARCH_TEST(Cores, AFlagCoversOnlyThePipeThatSetsIt) {
  const Gm<float> shared(32);
  const Gm<float> out(32);
  const auto kernel = [&](bool mended) {
    publish(shared);
    mended ? CrossCoreSetFlag<0, PIPE_MTE3>(3) : CrossCoreSetFlag<0, PIPE_V>(3);
    CrossCoreWaitFlag(3);
    fetch(out, shared, next_core());
  };
  expect_twins(Kind::core_conflict, kernel, 4);
}

ARCH_TEST(Cores, ModeOneJoinsOnlyTheTwoOfAnAiCore) {
  const Gm<float> shared(32);
  const Gm<float> out(32);
  const auto kernel = [&](bool mended) {
    publish(shared);
    CrossCoreSetFlag<1, PIPE_MTE3>(0);
    CrossCoreWaitFlag<1>(0);
    fetch(out, shared, GetBlockIdx() ^ (mended ? 1 : 2));
  };
  expect_twins(Kind::core_conflict, kernel, 4);
}

ARCH_TEST(Cores, OrderPassesAlongAChainOfWaits) {
  const Gm<float> shared(32);
  const Gm<float> out(32);
  const Gm<int32_t> flags(32);
  const auto kernel = [&](bool mended) {
    const auto core = static_cast<int32_t>(GetBlockIdx());
    publish(shared);
    if (core < 3) IBWait(flags.at(), slot<int32_t>(2), core + 1, 0);
    if (core > 0) IBSet(flags.at(), slot<int32_t>(2), core, 0);
    if (core == 1) fetch(out, shared, mended ? 3 : 0);
  };
  expect_twins(Kind::core_conflict, kernel, 4, {.threads = 1});
}

ARCH_TEST(Cores, AnEventHoldsOneSetWhichOneWaitTakes) {
  const Gm<int32_t> flags(24);
  const auto set = [&] { IBSet(flags.at(), slot<int32_t>(0), 0, 0); };
  const auto wait = [&] { IBWait(flags.at(), slot<int32_t>(0), 0, 0); };
  const auto kinds = [](auto kernel) {
    std::vector<Kind> all;
    for (const ascsim::Finding& finding : run(kernel, 3).findings) all.push_back(finding.kind);
    return all;
  };
  EXPECT_THAT(kinds([&] { GetBlockIdx() == 0 ? set() : wait(); }), ElementsAre(Kind::deadlock));
  EXPECT_THAT(kinds([&] { GetBlockIdx() == 0 ? (set(), set()) : wait(); }), ElementsAre());
  EXPECT_THAT(kinds([&] { GetBlockIdx() == 0 ? (set(), set()) : void(); }),
              ElementsAre(Kind::deadlock));
}

ARCH_TEST(Cores, ASoftwareBarrierNeedsZerosWhichEveryCoreMayWrite) {
  const auto kernel = [](const Gm<int32_t>& flags, bool clears) {
    Duplicate(slot<int32_t>(0), 0, 24);
    sync<HardEvent::V_MTE3>();
    if (clears) DataCopy(flags.at(), slot<int32_t>(0), 24);
    SyncAll(flags.at(), slot<int32_t>(1));
  };
  const Gm<int32_t> flags(std::vector<int32_t>(24, 5));
  EXPECT_THAT(to_string(run([&] { kernel(flags, false); }, 3)), HasSubstr("is not zero"));
  run_clean([&] { kernel(flags, true); }, 3, {.threads = 1});
}

ARCH_TEST(Cores, AFlagMustNotBeLeftSet) {
  expect_twins(Kind::flag_misuse, [](bool mended) {
    FAULTY((CrossCoreSetFlag<0, PIPE_MTE3>(3)));
    if (mended) CrossCoreWaitFlag(3);
  });
}

ARCH_TEST(Cores, TakeTurnsByTheirNumbers) {
  const Gm<int32_t> flags(24);
  std::vector<int64_t> turns;
  const auto kernel = [&] {
    GlobalTensor<int32_t> memory = flags.at();
    LocalTensor<int32_t> local = slot<int32_t>(0);
    InitDetermineComputeWorkspace(memory, local);
    for (int pass = 0; pass < 2; ++pass) {
      WaitPreBlock(memory, local);
      turns.push_back(GetBlockIdx());
      NotifyNextBlock(memory, local);
    }
  };
  run_clean(kernel, 3, {.threads = 3});
  EXPECT_THAT(turns, ElementsAre(0, 1, 2, 0, 1, 2));
}

ARCH_TEST(Cores, ABarrierThatOneNeverReachesIsADeadlock) {
  const auto kernel = [](bool mended) {
    if (mended || GetBlockIdx() != 2) FAULTY(SyncAll());
  };
  EXPECT_THAT(expect_twins(Kind::deadlock, kernel, 4).problem, HasSubstr("core 2"));
}

ARCH_TEST(Cores, ASoftwareBarrierTakesOnlySomeCores) {
  const Gm<int32_t> flags(32);
  const auto kernel = [&](bool mended) {
    if (GetBlockIdx() < 3) FAULTY(SyncAll(flags.at(), slot<int32_t>(0), mended ? 3 : 4));
  };
  expect_twins(Kind::deadlock, kernel, 4);
}

ARCH_TEST(Cores, ABarrierOfMoreBlocksThanCoresIsADeadlock) {
  const int cores = ascsim::find_chip(chip).vector_cores;
  run_clean([] { SyncAll(); }, cores);
  const ascsim::Report report = run([] { SyncAll(); }, cores + 1);
  ASSERT_EQ(report.findings.size(), 1U);
  EXPECT_EQ(report.findings[0].kind, Kind::deadlock);
}

ARCH_TEST(Cores, ThoseThatWaitForAStoppedOneAddNoFinding) {
  const ascsim::Report report = run([] { GetBlockIdx() == 1 ? Trap() : SyncAll(); }, 3);
  ASSERT_EQ(report.findings.size(), 1U);
  EXPECT_EQ(report.findings[0].kind, Kind::trap);
}

ARCH_TEST(Cores, AScalarMustLeaveTheWritersCacheAndNotBeStaleInTheReaders) {
  const Gm<int32_t> word(16);
  for (const int64_t forgetful : {0, 1}) {
    const auto kernel = [&](bool mended) {
      const auto clean = [&] {
        if (mended || GetBlockIdx() != forgetful) {
          DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(word.at());
        }
      };
      if (GetBlockIdx() == 1) std::ignore = word.at().GetValue(1);
      SyncAll();
      if (GetBlockIdx() == 0) OTHER(word.at().SetValue(0, 7));
      clean();
      SyncAll();
      if (GetBlockIdx() == 1) std::ignore = FAULTY(word.at().GetValue(0));
    };
    expect_twins(Kind::core_conflict, kernel, 2);
  }
}

ARCH_TEST(Cores, WaitForTheSlowestInTheModelToo) {
  const auto time = [](bool meets) {
    const auto kernel = [&] {
      for (const int64_t worker : {0, 1}) {
        for (int i = 0; i < 200 && GetBlockIdx() == worker; ++i) {
          Duplicate(slot<float>(0), 1.0F, 2048);
          PipeBarrier<PIPE_V>();
        }
        if (meets) SyncAll();
      }
    };
    const ascsim::Timing timing =
        run(kernel, 2, {.timing = true}).timing.value_or(ascsim::Timing{});
    return timing.task_us - timing.launch_us;
  };
  EXPECT_GT(time(false), 4);
  EXPECT_NEAR(time(true), 2 * time(false), 1);
  EXPECT_GT(time(true), 2 * time(false));
}

template <typename T>
void add_from_every_core(const Gm<T>& total, T value) {
  Duplicate(slot<T>(0), value, 16);
  sync<HardEvent::V_MTE3>();
  SetAtomicAdd<T>();
  for (int i = 0; i < 2; ++i) FAULTY(DataCopy(total.at(), slot<T>(0), 16));
  SetAtomicNone();
}

ARCH_TEST(Atomics, AddInTheOrderOfTheBlocksOnAnyNumberOfThreads) {
  const auto term = [](int64_t block) {
    return block % 3 == 0 ? 1e7F / static_cast<float>(block + 1) : 0.3F;
  };
  float expected = 0;
  for (int i = 0; i < 2 * 100; ++i) expected += term(i / 2);
  for (const int threads : {1, 5}) {
    const Gm<float> total(16);
    run_clean([&] { add_from_every_core(total, term(GetBlockIdx())); }, 100, {.threads = threads});
    EXPECT_THAT(total.values(), testing::Each(expected));
  }
}

ARCH_TEST(Atomics, TakeTheExtremes) {
  const Gm<int16_t> extremes(std::vector<int16_t>(32, 3));
  const auto kernel = [&] {
    Duplicate(slot<int16_t>(0), static_cast<int16_t>(GetBlockIdx() * 4 - 5), 16);
    sync<HardEvent::V_MTE3>();
    SetAtomicMax<int16_t>();
    DataCopy(extremes.at(0), slot<int16_t>(0), 16);
    SetAtomicMin<int16_t>();
    DataCopy(extremes.at(16), slot<int16_t>(0), 16);
  };
  run_clean(kernel, 4);
  EXPECT_EQ(extremes.values()[0], 7);
  EXPECT_EQ(extremes.values()[16], -5);
}

ARCH_TEST(Atomics, MustWaitForTheCoreThatClears) {
  const Gm<int32_t> total(counting<int32_t>(16, 1));
  const auto kernel = [&](bool mended) {
    TPipe pipe;
    TBuf<> slots;
    pipe.InitBuffer(slots, 8192);
    GlobalTensor<int32_t> all = total.at();
    if (GetBlockIdx() == 0) InitGlobalMemory(all, 16, 0);
    if (mended) SyncAll();
    add_from_every_core(total, 1);
  };
  expect_twins(Kind::core_conflict, kernel, 3);
  run_clean([&] { kernel(true); }, 3);
  EXPECT_THAT(total.values(), testing::Each(6));
}

ARCH_TEST(Atomics, AddToNothingThatWasNeverWritten) {
  auto* const fresh = static_cast<float*>(GmAlloc(32));
  const ascsim::Report report = run([&] {
    GlobalTensor<float> total;
    total.SetGlobalBuffer(fresh);
    SetAtomicAdd<float>();
    DataCopy(total, slot_of(0, Floats(8)), 8);
  });
  GmFree(fresh);
  ASSERT_FALSE(report.ok());
  EXPECT_EQ(report.findings[0].kind, Kind::never_written);
}

#if __NPU_ARCH__ == 3510
ARCH_TEST(Atomics, OfTheScalarPipeGiveTheFormerValue) {
  const Gm<uint64_t> words(3);
  std::vector<uint64_t> tickets(4);
  const auto kernel = [&] {
    tickets[GetBlockIdx()] = AtomicAdd(words.data(), 1ULL << 40);
    AtomicCas(words.data() + 1, 0, GetBlockIdx() + 10);
    AtomicExch(words.data() + 2, GetBlockIdx());
  };
  run_clean(kernel, 4);
  EXPECT_THAT(tickets, ElementsAre(0, 1ULL << 40, 2ULL << 40, 3ULL << 40));
  EXPECT_THAT(words.values(), ElementsAre(4ULL << 40, 10, 3));
}

ARCH_TEST(Mutex, HandsABufferFromPipeToPipe) {
  const Gm<float> x(8);
  expect_twins(Kind::race, [&](bool mended) {
    const MutexID id = AllocMutexID();
    Mutex::Lock<PIPE_MTE2>(id);
    OTHER(DataCopy(slot<float>(0), x.at(), 8));
    Mutex::Unlock<PIPE_MTE2>(id);
    const MutexID taken = mended ? id : AllocMutexID();
    Mutex::Lock<PIPE_V>(taken);
    FAULTY(Abs(slot<float>(0), slot<float>(0), 8));
    Mutex::Unlock<PIPE_V>(taken);
  });
  expect_twins(Kind::deadlock, [](bool mended) {
    OTHER(Mutex::Lock<PIPE_V>(0));
    if (mended) Mutex::Unlock<PIPE_V>(0);
    FAULTY(Mutex::Lock<PIPE_MTE3>(0));
    Mutex::Unlock<PIPE_MTE3>(0);
  });
}
#endif

}  // namespace
