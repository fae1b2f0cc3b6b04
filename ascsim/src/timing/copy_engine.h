// The MTE2 or MTE3 pipe of one core. It cuts copies into requests, and does not wait for one to end
// before it sends the next, within its window.
#pragma once

#include <cstdint>
#include <deque>
#include <span>

#include "timing/memory_system.h"
#include "timing/program.h"

namespace ascsim::detail {

class CopyEngine {
 public:
  CopyEngine(const Constants& chip, MemorySystem& memory, Server& port, int core)
      : chip_(chip), memory_(memory), port_(port), core_(core) {}

  // Takes up a copy that may start at `ready_ns`.
  void start(const Action& copy, std::span<const Runs> runs, double ready_ns);
  // Sends a few requests at `next_ns()`.
  void step();

  [[nodiscard]] bool is_sending() const { return !runs_.empty(); }
  [[nodiscard]] double next_ns() const { return next_ns_; }
  // Of the latest copy.
  [[nodiscard]] double start_ns() const { return start_ns_; }
  [[nodiscard]] double end_ns() const { return end_ns_; }
  // The time for which it has been sending or waiting for its port, but not for memory.
  [[nodiscard]] double sending_ns() const { return sending_ns_; }

 private:
  struct InFlight {
    double end_ns;
    int requests;
  };

  Request next_request();

  const Constants& chip_;
  MemorySystem& memory_;
  Server& port_;
  int core_;

  const Action* copy_ = nullptr;
  std::span<const Runs> runs_;
  std::int64_t run_ = 0;   // Within the first of `runs_`.
  std::int64_t sent_ = 0;  // Bytes of that run.
  double start_ns_ = 0, end_ns_ = 0, next_ns_ = 0;
  double sent_ns_ = 0;  // Of the latest copy so far.
  double sending_ns_ = 0;
  std::deque<InFlight> in_flight_;
  int requests_in_flight_ = 0;
  bool has_read_ = false;
};

}  // namespace ascsim::detail
