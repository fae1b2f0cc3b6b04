// Living inside a host program: its threads, its forks and its floating-point mode.

#include <omp.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cfenv>
#include <filesystem>
#include <set>
#include <thread>

#include "harness/model_cases.h"
#include "harness/trial.h"
#include "tests/support.h"

namespace fusedops::tests {
namespace {

std::vector<harness::Trial> model_trials(std::int64_t tokens) {
  std::vector<harness::Trial> trials;
  for (const harness::Case& c : harness::model_cases(tokens)) trials.emplace_back(c);
  return trials;
}

std::vector<std::uint32_t> result_of(const harness::Trial& trial, const Context& context = {}) {
  EXPECT_TRUE(succeeds(trial.run(context)));
  return bits_of(result_view(trial.call()));
}

/// Runs the trials on a new thread, whose OpenMP pool is empty, and counts the threads they start.
std::int64_t threads_started(std::int64_t tokens, int openmp_threads, const Context& context) {
  const auto list = [] {
    return std::set<std::filesystem::path>(std::filesystem::directory_iterator("/proc/self/task"),
                                           {});
  };
  const std::vector<harness::Trial> trials = model_trials(tokens);
  std::int64_t started = 0;
  std::thread([&] {
    omp_set_num_threads(openmp_threads);
    const auto before = list();
    for (const harness::Trial& trial : trials) EXPECT_TRUE(succeeds(trial.run(context)));
    started = std::ranges::count_if(list(), [&](const auto& id) { return !before.contains(id); });
  }).join();
  return started;
}

TEST(Host, SmallInputsStayOnTheCallingThread) { EXPECT_EQ(threads_started(1, 4, {}), 0); }

TEST(Host, ItsThreadCountIsObeyed) {
  EXPECT_EQ(threads_started(16, 1, {}), 0);
  EXPECT_EQ(threads_started(16, 4, {}), 3);
  EXPECT_EQ(threads_started(16, 4, {.threads = 2}), 1);
  EXPECT_LT(threads_started(2, 1, {.threads = 1 << 30}), 20);
}

TEST(HostDeathTest, ACallUsesFewerThreadsIfTheSystemCannotStartThemAll) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto call_without_room_for_a_thread = [] {
    const harness::Layout x{{omp_get_num_procs() + 1, 1 << 15}};
    const harness::Trial trial(gate_case("", x, x));
    const harness::Trial same(gate_case("", x, x));
    // Starts the threads that there are processors for.
    const std::vector<std::uint32_t> usual = result_of(same, {.threads = omp_get_num_procs()});
    pthread_attr_t huge;
    pthread_attr_init(&huge);
    pthread_attr_setstacksize(&huge, std::size_t{1} << 60U);
    pthread_setattr_default_np(&huge);
    _exit(result_of(trial, {.threads = 1 << 30}) == usual ? 0 : 3);
  };
  EXPECT_EXIT(call_without_room_for_a_thread(), testing::ExitedWithCode(0), "");
}

TEST(Host, SeveralThreadsMayCallAtOnce) {
  std::array<std::string, 4> failures;
  {
    std::vector<std::jthread> callers;
    callers.reserve(failures.size());
    for (std::string& failure : failures) {
      callers.emplace_back([&failure] {
        for (const auto& trial : model_trials(8)) {
          failure += trial.run_and_judge({.threads = 2}).failure;
        }
      });
    }
  }
  for (const std::string& failure : failures) EXPECT_EQ(failure, "");
}

TEST(Host, ACallInsideAParallelRegionDoesAllItsWork) {
  std::array<std::string, 2> failures;
#pragma omp parallel for num_threads(2)
  for (std::string& failure : failures) {
    for (const auto& trial : model_trials(8)) {
      failure += trial.run_and_judge({.threads = 4}).failure;
    }
  }
  for (const std::string& failure : failures) EXPECT_EQ(failure, "");
}

TEST(Host, ACallInAForkedChildFinishes) {
  const std::vector<harness::Trial> used = model_trials(8);
  const std::vector<harness::Trial> fresh = model_trials(8);
  for (const harness::Trial& trial : used) ASSERT_TRUE(succeeds(trial.run({.threads = 2})));

  const pid_t child = fork();
  if (child == 0) {
    alarm(120);  // A hang becomes a failure.
    for (std::size_t i = 0; i < used.size(); ++i) {
      if (result_of(fresh[i], {.threads = 2}) != bits_of(result_view(used[i].call()))) _exit(1);
    }
    _exit(0);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

TEST(Host, ItsRoundingModeIsIgnoredAndKept) {
  for (const harness::Trial& trial : model_trials(4)) {
    const std::vector<std::uint32_t> usual = result_of(trial);
    std::fesetround(FE_UPWARD);
    const bool same = result_of(trial) == usual;
    volatile float sum = 1;
    sum = sum + 1e-30F;
    std::fesetround(FE_TONEAREST);
    EXPECT_TRUE(same);
    EXPECT_GT(sum, 1);
  }
}

}  // namespace
}  // namespace fusedops::tests
