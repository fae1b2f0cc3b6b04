#pragma once

#include <hwy/cache_control.h>
#include <omp.h>

#include <algorithm>
#include <cstdint>

#include "core/float_mode.h"
#include "fusedops/device.h"

namespace fusedops::cpu {

/// The most threads that a call may use.
int thread_limit(const Context& context);

/// `wanted`, or fewer if the system would not start a team of that size. libgomp ends the process
/// when it fails to start a thread.
int startable_threads(int wanted);

/// Shares `[0, count)` among OpenMP's threads, in equal consecutive ranges.
class Team {
 public:
  /// A thread gets work only if there are `grain` items for it.
  Team(const Context& context, std::int64_t count, std::int64_t grain) : count_(count) {
    if (count / 2 < grain) return;
    const int limit = thread_limit(context);
    const auto busy = static_cast<int>(std::min<std::int64_t>(count / grain, limit));
    if (busy == 1) return;
    // The rest of the host's pool joins in idle: libgomp would end those threads otherwise, and
    // start new ones for the host's next loop.
    threads_ = std::clamp(omp_get_max_threads(), busy, limit);
    threads_ = safe_size(threads_);
    workers_ = std::min(busy, threads_);
  }

  [[nodiscard]] int workers() const { return workers_; }

  /// Calls `work(worker, begin, end)`, which must not throw, and waits for all of it.
  template <class Work>
  void run(const Work& work) const {
    if (workers_ == 1) return share(work, 0, 1);
#pragma omp parallel num_threads(threads_)
    share(work, omp_get_thread_num(), std::min(workers_, omp_get_num_threads()));
  }

 private:
  /// `startable_threads`, asked only about a size that is new and above the number of processors.
  static int safe_size(int wanted);

  template <class Work>
  void share(const Work& work, int worker, int workers) const {
    if (worker >= workers) return;
    const auto start = [&](std::int64_t w) {
      return w * (count_ / workers) + std::min(w, count_ % workers);
    };
    const core::DefaultFloatMode mode;
    work(worker, start(worker), start(worker + 1));
    hwy::FlushStream();  // Streaming stores are not ordered with the barrier that follows.
  }

  std::int64_t count_;
  int threads_ = 1;
  int workers_ = 1;
};

}  // namespace fusedops::cpu
