// Options::cancelled. A kernel that would never end shows that it works, without a clock.

#include <chrono>
#include <thread>

#include "ascsim/detail/cancellation.h"
#include "support.h"

namespace {

using namespace kit;
using ascsim::Cancelled;
using ascsim::detail::Cancellation;

// Says yes once `yes` is set.
ascsim::Options cancelled_by(const std::atomic<bool>& yes, int threads = 1) {
  return {.threads = threads, .cancelled = [&yes, caller = std::this_thread::get_id()] {
            EXPECT_EQ(std::this_thread::get_id(), caller);
            return yes.load();
          }};
}

// The next check is sure to ask.
void set_and_wait(std::atomic<bool>& yes) {
  yes = true;
  std::this_thread::sleep_for(Cancellation::interval);
}

TEST(SimCancel, EndsTheBlocksUnderWayAndStartsNoMore) {
  std::atomic<bool> yes = false;
  std::atomic<int> started = 0;
  const auto endless = [&] {
    const TPipe pipe;
    if (++started == 3) yes = true;
    for (;;) Duplicate(slot<float>(0), 0.0F, 64);
  };
  EXPECT_THROW(run(endless, 100, cancelled_by(yes, 3)), Cancelled);
  EXPECT_EQ(started, 3);
}

TEST(SimCancel, EndsAVectorFunction) {
  std::atomic<bool> yes = false;
  const auto endless = [&] {
    __VEC_SCOPE__ {
      Reg::RegTensor<float> x;
      set_and_wait(yes);
      for (;;) Reg::Duplicate(x, 0.0F);
    }
  };
  EXPECT_THROW(run(endless, 1, cancelled_by(yes)), Cancelled);
}

TEST(SimCancel, IsAskedWhileTheCallerOnlyWaits) {
  std::atomic<bool> yes = false;
  const auto on_the_helper = [&, caller = std::this_thread::get_id()] {
    if (std::this_thread::get_id() == caller) return yes.wait(false);
    yes = true;
    yes.notify_one();
    for (;;) Duplicate(slot<float>(0), 0.0F, 64);
  };
  EXPECT_THROW(run(on_the_helper, 2, cancelled_by(yes, 2)), Cancelled);
}

TEST(SimCancel, EndsTheSearchForConflicts) {
  std::atomic<bool> yes = false;
  const Gm<float> y(32);
  const auto kernel = [&] {
    y.at().SetValue(16 * GetBlockIdx(), 1);
    if (GetBlockIdx() == 1) set_and_wait(yes);
  };
  EXPECT_THROW(run(kernel, 2, cancelled_by(yes)), Cancelled);
}

TEST(SimCancel, EndsTheTimingModelAndEmptiesL2) {
  std::atomic<bool> yes = false;
  ascsim::Options options = cancelled_by(yes);
  options.timing = true;
  options.l2 = ascsim::make_l2();
  const Gm<float> x(counting<float>(1024));
  const auto copy = [&] { DataCopy(slot<float>(0), x.at(), 1024); };
  const auto task_us = [&] {
    return run(copy, 1, options).timing.value_or(ascsim::Timing{}).task_us;
  };
  const double cold_us = task_us();
  EXPECT_LT(task_us(), cold_us);
  EXPECT_THROW(run([&] { set_and_wait(yes); }, 1, options), Cancelled);
  yes = false;
  EXPECT_DOUBLE_EQ(task_us(), cold_us);
}

TEST(SimCancel, ShortLaunchesAskNoMoreOftenThanALongOne) {
  using Clock = std::chrono::steady_clock;
  std::vector<Clock::time_point> asked;
  const auto note = [&] {
    asked.push_back(Clock::now());
    return false;
  };
  while (asked.size() < 2) run_clean([] {}, 1, {.cancelled = note});
  EXPECT_GE(asked[1] - asked[0], Cancellation::interval);
}

}  // namespace
