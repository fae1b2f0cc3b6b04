// Runs a launch's blocks on host threads. A block that waits for another keeps its thread and its
// core, and gives its turn on the host to the next.
#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "ascsim/detail/cancellation.h"

namespace ascsim::detail {

class Scheduler {
 public:
  // A thread's work: `first`, and then each block that next() gives it.
  using Worker = std::function<void(int first)>;
  enum class Waited : std::uint8_t { over, for_ever, for_a_stopped_core };

  Scheduler(int blocks, int threads, Cancellation& cancellation)
      : blocks_(blocks), threads_(threads), cancellation_(cancellation) {}

  // On this thread and others. Returns when every block has ended.
  void run(Worker worker);
  std::optional<int> next(int ended, bool ran_to_its_end);

  // These call their argument under the lock that guards all that cores share.
  Waited wait(int block, std::function<bool()> is_over);
  void change(const std::function<void()>& shared_state);

  // Until no lower block can go on. Atomics then come in one order, however the host runs threads.
  void wait_for_turn(int block);

 private:
  struct Waiter {
    std::function<bool()> is_over;
    std::optional<Waited> outcome{};
  };

  Waited suspend(int block, Waiter waiter, std::unique_lock<std::mutex>& lock);
  void resume_waiters();
  std::optional<int> claim();
  void start_more();

  const int blocks_;
  const int threads_;
  Cancellation& cancellation_;
  Worker worker_;

  std::mutex mutex_;
  std::condition_variable changed_;
  int next_ = 0;
  int running_ = 0;
  bool has_stopped_core_ = false;
  std::set<int> able_;  // The blocks that have begun, and are not waiting for another's post.
  std::map<int, Waiter*> waiting_;
  std::list<std::future<void>> helpers_;
};

}  // namespace ascsim::detail
