// Findings about order: races, flags, queues, and what cores share.

#include "support.h"

namespace {

using namespace kit;

ARCH_TEST(Race, VectorReadsWhatIsBeingCopiedIn) {
  const Gm<float> x(64);
  const auto finding = expect_twins(Kind::race, [&](bool mended) {
    OTHER(DataCopy(slot<float>(0), x.at(), 64));
    if (mended) sync<HardEvent::MTE2_V>();
    FAULTY(Abs(slot<float>(1), slot<float>(0)[16], 8));
  });
  EXPECT_EQ(finding.address.offset, 64);
  EXPECT_THAT(finding.remedy, HasSubstr("HardEvent::MTE2_V"));
}

ARCH_TEST(Race, AFlagCoversOnlyWhatCameBeforeItsSet) {
  const Gm<float> x(64);
  expect_twins(Kind::race, [&](bool mended) {
    if (!mended) SetFlag<HardEvent::MTE2_V>(0);
    OTHER(DataCopy(slot<float>(0), x.at(), 64));
    if (mended) SetFlag<HardEvent::MTE2_V>(0);
    WaitFlag<HardEvent::MTE2_V>(0);
    FAULTY(Abs(slot<float>(1), slot<float>(0), 8));
  });
}

ARCH_TEST(Race, CopyOverwritesWhatIsStillBeingRead) {
  const Gm<float> x(64);
  expect_twins(Kind::race, [&](bool mended) {
    OTHER(Abs(slot<float>(1), slot<float>(0), 8));
    if (mended) sync<HardEvent::V_MTE2>();
    FAULTY(DataCopy(slot<float>(0), x.at(), 64));
  });
}

ARCH_TEST(Race, TwoCopiesToOnePlace) {
  const Gm<float> x(64);
  expect_twins(Kind::race, [&](bool mended) {
    OTHER(DataCopy(slot<float>(0), x.at(), 64));
    if (mended) PipeBarrier<PIPE_MTE2>();
    FAULTY(DataCopy(slot<float>(0)[56], x.at(), 64));
  });
}

ARCH_TEST(Race, OrderPassesThroughAThirdPipeAndThroughTheScalarPipe) {
  const Gm<float> x(64);
  run_clean([&] {
    DataCopy(slot<float>(0), x.at(), 64);
    sync<HardEvent::MTE2_V>();
    sync<HardEvent::V_MTE3>();
    DataCopy(x.at(), slot<float>(0), 64);
    sync<HardEvent::MTE3_S>();
    Duplicate(slot<float>(0), 0.0F, 64);
  });
}

ARCH_TEST(Race, IsExactToTheByte) {
  expect_twins(Kind::race, [](bool mended) {
    OTHER(Duplicate(slot<float>(0), 0.0F, 3));
    FAULTY(slot<float>(0).SetValue(mended ? 3 : 2, 1.0F));
  });
}

// Issuing a call does not mean that the scalar pipe's store has landed.
void scalar_then_vector(bool mended) {
  OTHER(slot<float>(0)(0) = 1.0F);
  if (mended) sync<HardEvent::S_V>();
  FAULTY(Abs(slot<float>(1), slot<float>(0), 1));
}

void vector_then_vector(bool mended) {
  OTHER(Duplicate(slot<float>(0), 0.0F, 8));
  if (mended) PipeBarrier<PIPE_V>();
  FAULTY(Abs(slot<float>(1), slot<float>(0), 8));
}

ARCH_TEST(Race, ScalarAgainstVector) { expect_twins(Kind::race, scalar_then_vector); }

ARCH_TEST(Race, AScalarReadIsOverWhenItReturns) {
  run_clean([] {
    const auto x = slot_of<float>(0, {4, 2});
    Muls(x, x, 1 / x.GetValue(0), 2);
    EXPECT_THAT(read(x, 2), ElementsAre(1, 0.5));
  });
}

ARCH_TEST(Race, TwoVectorCallsOnlyOn2201) {
  if (is_2201) return static_cast<void>(expect_twins(Kind::race, vector_then_vector));
  run_clean([] { vector_then_vector(false); });
}

ARCH_TEST(Race, AutoSyncOrdersScalarsAndVectorCallsButNoCopy) {
  const ascsim::Options auto_sync{.auto_sync = true};
  run_clean([] { scalar_then_vector(false); }, 1, auto_sync);
  run_clean([] { vector_then_vector(false); }, 1, auto_sync);
  const Gm<float> y(8);
  const auto kernel = [&](bool mended) {
    OTHER(Duplicate(slot<float>(0), 0.0F, 8));
    // The scalar pipe is made to wait for this value, and so the copy is issued after it.
    if (mended) static_cast<void>(slot<float>(0).GetValue(0));
    FAULTY(DataCopy(y.at(), slot<float>(0), 8));
  };
  expect_twins(Kind::race, kernel, 1, auto_sync);
}

ARCH_TEST(Race, InGlobalMemoryLongAfterTheWrite) {
  const Gm<float> workspace(16 * 1000);
  expect_twins(Kind::race, [&](bool mended) {
    const auto ones = slot_of(0, std::vector<float>(8, 1));
    for (int i = 0; i < 1000; ++i) {
      OTHER(DataCopy(workspace.at(16 * i), ones, 8));
      if (i == 500) sync<HardEvent::MTE3_MTE2>();
    }
    DataCopy(slot<float>(1), workspace.at(16 * 700 + 8), 8);  // A gap between the writes.
    FAULTY(DataCopy(slot<float>(2), workspace.at(16 * (mended ? 500 : 501)), 8));
  });
}

ARCH_TEST(Race, AnInputQueueDoesNotGuardACopyOut) {
  const Gm<float> x(8);
  const Gm<float> y(8);
  const auto pass_through = [&](auto queue) {
    TPipe pipe;
    pipe.InitBuffer(queue, 1, 32);
    LocalTensor<float> tile = queue.template AllocTensor<float>();
    OTHER(DataCopy(tile, x.at(), 8));
    queue.EnQue(tile);
    tile = queue.template DeQue<float>();
    FAULTY(DataCopy(y.at(), tile, 8));
    queue.FreeTensor(tile);
  };
  expect_twins(Kind::race, [&](bool mended) {
    if (mended) return pass_through(TQueBind<TPosition::VECIN, TPosition::VECOUT, 1>());
    pass_through(TQue<TPosition::VECIN, 1>());
  });
}

ARCH_TEST(Flags, WaitThatNothingSatisfies) {
  expect_twins(Kind::deadlock, [](bool mended) {
    SetFlag<HardEvent::V_MTE2>(EVENT_ID0);
    FAULTY(WaitFlag<HardEvent::V_MTE2>(mended ? EVENT_ID0 : EVENT_ID1));
  });
}

ARCH_TEST(Flags, PollingGlobalMemoryDoesNotHang) {
  const Gm<int32_t> ready({0, 1});
  const auto kernel = [&](bool mended) {
    while (FAULTY(ready.at().GetValue(mended ? 1 : 0)) == 0) {
    }
  };
  expect_twins(Kind::deadlock, kernel);
}

ARCH_TEST(Flags, NorDoesPollingByCopies) {
  const Gm<int32_t> ready(8);
  const auto kernel = [&] {
    while (true) DataCopy(slot<int32_t>(0), ready.at(), 8);
  };
  EXPECT_EQ(run(kernel, 1, {.checks = false}).findings.at(0).kind, Kind::deadlock);
}

// The second set waits for the first wait, and shipped kernels count on that.
ARCH_TEST(Flags, SetTwice) {
  expect_warned_twins(Kind::flag_misuse, [](bool mended) {
    TPipe pipe;
    constexpr auto event = HardEvent::MTE2_V;
    const TEventID first = mended ? pipe.AllocEventID<event>() : pipe.FetchEventID(event);
    const TEventID second = pipe.FetchEventID(event);
    OTHER(SetFlag<event>(first));
    FAULTY(SetFlag<event>(second));
    WaitFlag<event>(first);
    WaitFlag<event>(second);
  });
}

ARCH_TEST(Flags, EachWaitOfAFlagSetTwiceFollowsItsOwnSet) {
  const Gm<float> x(16);
  for (const bool is_early : {false, true}) {
    const ascsim::Report report = run([&] {
      for (const int i : {0, 1}) {
        DataCopy(slot<float>(i), x.at(8 * i), 8);
        SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
      }
      WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
      Abs(slot<float>(2), slot<float>(is_early ? 1 : 0), 8);
      WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
      Abs(slot<float>(3), slot<float>(1), 8);
    });
    EXPECT_EQ(report.findings.back().kind, is_early ? Kind::race : Kind::flag_misuse);
    EXPECT_EQ(report.ok(), !is_early);
  }
}

// The example on CANN's page for SetFlag.
ARCH_TEST(Flags, SetTwiceHangsABarrier) {
  const ascsim::Report report = run([] {
    for (int i = 0; i < 2; ++i) SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
    PipeBarrier<PIPE_ALL>();
    for (int i = 0; i < 2; ++i) WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
  });
  EXPECT_FALSE(report.ok());
  EXPECT_EQ(report.findings.back().kind, Kind::deadlock);
}

ARCH_TEST(Flags, LeftSet) {
  expect_twins(Kind::flag_misuse, [](bool mended) {
    FAULTY(SetFlag<HardEvent::MTE3_V>(EVENT_ID1));
    if (mended) WaitFlag<HardEvent::MTE3_V>(EVENT_ID1);
  });
}

ARCH_TEST(Flags, RunOutOfIds) {
  expect_twins(Kind::flag_misuse, [](bool mended) {
    TPipe pipe;
    for (int i = 0; i < 9; ++i) {
      const TEventID id = FAULTY(GetTPipePtr()->AllocEventID<HardEvent::V_S>());
      if (mended) pipe.ReleaseEventID<HardEvent::V_S>(id);
    }
  });
}

struct OneQueue {
  explicit OneQueue(int buffers) { pipe.InitBuffer(queue, buffers, 32); }
  LocalTensor<float> alloc() { return queue.AllocTensor<float>(); }
  TPipe pipe;
  TQue<TPosition::VECIN, 1> queue;
};

ARCH_TEST(Flags, QueuesUseThemOnlyOn2201) {
  const auto report = run([] {
    OneQueue one(1);
    one.queue.EnQue(one.alloc());
    sync<HardEvent::MTE2_V>();
    one.queue.DeQue<float>();
  });
  EXPECT_EQ(report.findings.empty(), !is_2201);
}

ARCH_TEST(Queue, NoBufferLeft) {
  expect_twins(Kind::queue_misuse, [](bool mended) {
    OneQueue one(mended ? 2 : 1);
    one.alloc();
    FAULTY(one.queue.AllocTensor<float>());
  });
}

ARCH_TEST(Queue, NothingToDequeue) {
  expect_twins(Kind::queue_misuse, [](bool mended) {
    OneQueue one(1);
    if (mended) one.queue.EnQue(one.alloc());
    FAULTY(one.queue.DeQue<float>());
  });
}

ARCH_TEST(Queue, PastItsDepth) {
  expect_twins(Kind::queue_misuse, [](bool mended) {
    OneQueue one(2);
    OTHER(one.queue.EnQue(one.alloc()));
    if (mended) one.queue.DeQue<float>();
    FAULTY(one.queue.EnQue(one.alloc()));
    one.queue.DeQue<float>();
  });
}

ARCH_TEST(Queue, NeverDequeued) {
  expect_twins(Kind::queue_misuse, [](bool mended) {
    OneQueue one(1);
    FAULTY(one.queue.EnQue(one.alloc()));
    if (mended) one.queue.DeQue<float>();
  });
}

ARCH_TEST(Queue, FreedTwiceOrToAnotherQueue) {
  expect_twins(Kind::queue_misuse, [](bool mended) {
    OneQueue one(1);
    const LocalTensor<float> tile = one.alloc();
    if (!mended) OTHER(one.queue.FreeTensor(tile));
    FAULTY(one.queue.FreeTensor(tile));
  });
  expect_twins(Kind::queue_misuse, [](bool mended) {
    OneQueue one(1);
    TQue<TPosition::VECIN, 1> second;
    one.pipe.InitBuffer(second, 1, 32);
    const LocalTensor<float> tile = one.alloc();
    FAULTY((mended ? one.queue : second).FreeTensor(tile));
  });
}

ARCH_TEST(Queue, UsedAfterReset) {
  expect_twins(Kind::queue_misuse, [](bool mended) {
    OneQueue one(1);
    one.pipe.Reset();
    if (mended) one.pipe.InitBuffer(one.queue, 1, 64);
    FAULTY(one.queue.AllocTensor<float>());
  });
}

ARCH_TEST(Queue, UseAfterFreeTensor) {
  expect_warned_twins(Kind::use_after_free, [](bool mended) {
    OneQueue one(1);
    const LocalTensor<float> tile = one.alloc();
    if (!mended) OTHER(one.queue.FreeTensor(tile));
    FAULTY(Abs(slot<float>(1), tile, 8));
  });
}

ARCH_TEST(Queue, OfDepthZeroWorksInPlace) {
  const Gm<float> x(counting<float>(8, -4));
  run_clean([&] {
    TPipe pipe;
    TQue<TPosition::VECIN, 0> queue;
    pipe.InitBuffer(queue, 1, 32);
    LocalTensor<float> tile;
    queue.AllocTensor(tile);
    DataCopy(tile, x.at(), 8);
    queue.EnQue(tile);
    queue.DeQue(tile);
    Abs(slot<float>(1), tile, 8);
    queue.FreeTensor(tile);
    EXPECT_THAT(read(slot<float>(1), 2), ElementsAre(4, 3));
  });
}

ARCH_TEST(Cores, WriteTheSameBytes) {
  const Gm<float> y(16);
  const auto kernel = [&](bool mended) {
    const DataCopyExtParams tail(1, mended ? 20 : 32, 0, 0, 0);
    FAULTY(DataCopyPad(y.at(5 * GetBlockIdx()), slot_of(0, counting<float>(8)), tail));
  };
  const auto finding = expect_twins(Kind::core_conflict, kernel, 2);
  EXPECT_EQ(finding.where.core, 1);
  EXPECT_EQ(finding.other.value_or(finding.where).core, 0);
}

ARCH_TEST(Cores, OneReadsWhatAnotherWrites) {
  const Gm<float> x(64 * 3);
  const auto kernel = [&](bool mended) {
    // Columns of a matrix, so that the cores' extents overlap either way.
    const int64_t column = 8 * GetBlockIdx();
    const int64_t source = mended ? column : (column + 8) % 24;
    FAULTY(DataCopy(slot<float>(0), x.at(source), DataCopyParams(8, 1, 2, 0)));
    sync<HardEvent::MTE2_MTE3>();
    OTHER(DataCopy(x.at(column), slot<float>(0), DataCopyParams(8, 1, 0, 2)));
  };
  // The fault is a data race on the host too.
  expect_twins(Kind::core_conflict, kernel, 3, {.threads = 1});
}

ARCH_TEST(Cores, ScalarWritesToOneCacheLine) {
  const Gm<float> y(32);
  const auto kernel = [&](bool mended) {
    FAULTY(y.at().SetValue(GetBlockIdx() * (mended ? 16 : 15), 1));
  };
  expect_twins(Kind::cache_line, kernel, 2);
}

ARCH_TEST(DataCache, HidesAScalarWriteFromACopy) {
  const Gm<float> x(16);
  expect_twins(Kind::cache_line, [&](bool mended) {
    OTHER(x.at().SetValue(0, 1));
    if (mended) DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(x.at());
    sync<HardEvent::S_MTE2>();
    FAULTY(DataCopy(slot<float>(0), x.at(), 8));
  });
}

ARCH_TEST(DataCache, HidesACopyFromAScalarRead) {
  const Gm<float> x(16);
  expect_twins(Kind::cache_line, [&](bool mended) {
    static_cast<void>(x.at().GetValue(15));
    OTHER(DataCopy(x.at(), slot_of(0, counting<float>(8)), 8));
    sync<HardEvent::MTE3_S>();
    if (mended) DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(x.at());
    FAULTY(static_cast<void>(x.at().GetValue(0)));
  });
}

}  // namespace
