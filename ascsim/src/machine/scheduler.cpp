#include "machine/scheduler.h"

#include <algorithm>
#include <utility>

namespace ascsim::detail {
namespace {

// How long a thread waits before it checks for cancellation again.
constexpr auto wait_between_checks = Cancellation::interval / 4;
// No chip has more, so no more blocks need a thread at once.
constexpr int most_cores = 64;

}  // namespace

void Scheduler::run(Worker worker) {
  worker_ = std::move(worker);
  std::unique_lock lock(mutex_);
  const int first = claim().value_or(0);
  start_more();
  lock.unlock();
  worker_(first);
  lock.lock();
  const auto is_over = [&] { return running_ == 0 && waiting_.empty(); };
  while (!changed_.wait_for(lock, wait_between_checks, is_over)) {
    lock.unlock();
    cancellation_.is_cancelled();
    lock.lock();
  }
  lock.unlock();
  helpers_.clear();
}

std::optional<int> Scheduler::next(int ended, bool ran_to_its_end) {
  const bool is_cancelled = ended + 1 < blocks_ && cancellation_.is_cancelled();
  const std::scoped_lock lock(mutex_);
  if (is_cancelled) next_ = blocks_;
  has_stopped_core_ |= !ran_to_its_end;
  able_.erase(ended);
  --running_;
  resume_waiters();
  const std::optional<int> block = claim();
  start_more();
  if (!block) changed_.notify_all();
  return block;
}

Scheduler::Waited Scheduler::wait(int block, std::function<bool()> is_over) {
  std::unique_lock lock(mutex_);
  if (is_over()) return Waited::over;
  able_.erase(block);
  return suspend(block, {std::move(is_over)}, lock);
}

void Scheduler::wait_for_turn(int block) {
  const auto is_lowest = [this, block] { return *able_.begin() == block; };
  std::unique_lock lock(mutex_);
  if (!is_lowest()) suspend(block, {is_lowest}, lock);
}

void Scheduler::change(const std::function<void()>& shared_state) {
  const std::scoped_lock lock(mutex_);
  shared_state();
  resume_waiters();
}

Scheduler::Waited Scheduler::suspend(int block, Waiter waiter, std::unique_lock<std::mutex>& lock) {
  waiting_.emplace(block, &waiter);
  --running_;
  resume_waiters();
  start_more();
  while (!waiter.outcome) {
    if (changed_.wait_for(lock, wait_between_checks) == std::cv_status::no_timeout) continue;
    lock.unlock();
    cancellation_.is_cancelled();  // The cores that run then stop, and so the wait ends.
    lock.lock();
  }
  return *waiter.outcome;
}

// In ascending order, so that each block is able before a higher one asks if it is the lowest.
void Scheduler::resume_waiters() {
  for (auto entry = waiting_.begin(); entry != waiting_.end();) {
    const auto [block, waiter] = *entry++;
    if (!waiter->is_over()) continue;
    able_.insert(block);
    if (running_ >= threads_) continue;
    ++running_;
    waiter->outcome = Waited::over;
    waiting_.erase(block);
    changed_.notify_all();
  }
}

std::optional<int> Scheduler::claim() {
  const bool has_core = running_ + std::ssize(waiting_) < std::max(most_cores, threads_);
  if (next_ == blocks_ || running_ >= threads_ || !has_core) return std::nullopt;
  ++running_;
  able_.insert(next_);
  return next_++;
}

void Scheduler::start_more() {
  helpers_.remove_if([](const std::future<void>& helper) {
    return helper.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  while (const std::optional<int> block = claim()) {
    helpers_.push_back(std::async(std::launch::async, worker_, *block));
  }
  if (running_ > 0) return;
  // Nothing is left that could end a wait.
  for (const auto& [block, waiter] : std::exchange(waiting_, {})) {
    waiter->outcome = has_stopped_core_ ? Waited::for_a_stopped_core : Waited::for_ever;
    ++running_;
  }
  changed_.notify_all();
}

}  // namespace ascsim::detail
