#pragma once

#include <array>
#include <cstdint>

#include "core/loop_nest.h"

namespace fusedops::cpu {

/// A position in a loop nest, with the offset of each tensor there.
template <std::size_t N>
class Cursor {
 public:
  Cursor(const core::LoopNest<N>& loops, std::int64_t position) : loops_(loops) {
    for (std::size_t level = 0; position != 0; ++level) {
      move(level, position % loops_[level].extent);
      position /= loops_[level].extent;
    }
  }

  [[nodiscard]] const core::Loop<N>& loop(std::size_t level) const { return loops_[level]; }
  [[nodiscard]] std::size_t depth() const { return loops_.depth(); }
  [[nodiscard]] std::int64_t offset(std::size_t tensor = 0) const { return offset_[tensor]; }
  [[nodiscard]] std::int64_t index(std::size_t level) const { return index_[level]; }

  /// The iterations that a loop has left, the current one included.
  [[nodiscard]] std::int64_t left(std::size_t level) const {
    return loops_[level].extent - index_[level];
  }

  /// Takes at most `left(level)` steps of a loop. The end of the nest wraps to its start.
  void advance(std::size_t level, std::int64_t steps) {
    for (; level < loops_.depth(); ++level, steps = 1) {
      if (steps < left(level)) return move(level, steps);
      move(level, -index_[level]);
    }
  }

 private:
  void move(std::size_t level, std::int64_t steps) {
    index_[level] += steps;
    for (std::size_t tensor = 0; tensor < N; ++tensor) {
      offset_[tensor] += steps * loops_[level].stride[tensor];
    }
  }

  core::LoopNest<N> loops_;
  std::array<std::int64_t, max_rank> index_{};
  std::array<std::int64_t, N> offset_{};
};

}  // namespace fusedops::cpu
