// How long work, on any number of threads, learns that its caller wants it to end.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>
#include <utility>

#include "ascsim/ascsim.h"

namespace ascsim::detail {

class Cancellation {
 public:
  // Asking may take a lock, such as Python's.
  static constexpr std::chrono::milliseconds interval{40};

  // Only the thread that makes this calls `ask`.
  explicit Cancellation(std::function<bool()> ask = {}) : ask_(std::move(ask)) {}

  // Whether `ask` has said yes. It reads the clock, so a hot loop calls it rarely.
  bool is_cancelled() {
    // Of the thread, so that a run of short launches asks as often as a long one.
    thread_local std::chrono::steady_clock::time_point due;
    if (ask_ && std::this_thread::get_id() == caller_ && !cancelled_ &&
        std::chrono::steady_clock::now() >= due) {
      cancelled_ = ask_();
      due = std::chrono::steady_clock::now() + interval;
    }
    return cancelled_;
  }
  [[nodiscard]] bool was_cancelled() const { return cancelled_; }
  void check() {
    if (is_cancelled()) throw Cancelled();
  }

 private:
  std::function<bool()> ask_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::atomic<bool> cancelled_ = false;
};

// Checks at the first of every `period` small pieces of one thread's work.
template <unsigned period>
class Checkpoint {
 public:
  explicit Checkpoint(Cancellation& cancellation) : cancellation_(cancellation) {}

  void pass() {
    if (passes_++ % period == 0) cancellation_.check();
  }

 private:
  Cancellation& cancellation_;
  unsigned passes_ = 0;
};

}  // namespace ascsim::detail
