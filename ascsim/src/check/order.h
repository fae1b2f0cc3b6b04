// Happens-before among the four pipes of a core, as vector clocks.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "machine/instruction.h"

namespace ascsim::detail {

// For each pipe, how many of its instructions are certain to have finished; and last the epoch,
// which is how many of the core's waits for other cores are.
using Clock = std::array<std::int64_t, pipe_count + 1>;

class Order {
 public:
  // Returns the instruction's time: its place on its pipe, from 1.
  std::int64_t start(Pipe pipe) {
    // The scalar pipe issues everything, so what it has waited for is over for every pipe. Its own
    // stores need not be.
    wait(pipe, known_[index_of(Pipe::s)]);
    return ++issued_[index_of(pipe)];
  }

  // The latest time on `other` that the next instruction on `pipe` is certain to follow.
  [[nodiscard]] std::int64_t finished(Pipe pipe, Pipe other) const {
    return known_[index_of(pipe)][index_of(other)];
  }

  // What a flag set now tells the pipe that waits for it.
  [[nodiscard]] Clock signal(Pipe pipe) const { return signal(pipe, issued_[index_of(pipe)]); }
  [[nodiscard]] Clock signal(Pipe pipe, std::int64_t time) const {
    Clock clock = known_[index_of(pipe)];
    clock[index_of(pipe)] = time;
    return clock;
  }

  void wait(Pipe pipe, const Clock& clock) {
    Clock& known = known_[index_of(pipe)];
    for (std::size_t i = 0; i < known.size(); ++i) known[i] = std::max(known[i], clock[i]);
  }
  void barrier(Pipe pipe) { wait(pipe, signal(pipe)); }
  void barrier_all() {
    known_.fill(issued_);
    has_work_ = false;
  }
  // Whether nothing has touched global memory since every pipe was last waited for.
  [[nodiscard]] bool is_drained() const { return !has_work_; }
  void note_work() { has_work_ = true; }

  [[nodiscard]] std::int64_t epoch(Pipe pipe) const { return known_[index_of(pipe)].back(); }
  void begin_epoch(Pipe pipe) { known_[index_of(pipe)].back() = ++issued_.back(); }

 private:
  Clock issued_{};
  bool has_work_ = false;
  std::array<Clock, pipe_count> known_{};
};

}  // namespace ascsim::detail
