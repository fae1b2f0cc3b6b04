#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "fusedops/tensor.h"

namespace fusedops::core {

/// One loop over `N` tensors that are walked together.
template <std::size_t N>
struct Loop {
  std::int64_t extent = 1;
  std::array<std::int64_t, N> stride{};  ///< In elements; 0 where a tensor is broadcast.
};

/// The fewest loops that visit `N` tensors together, innermost first.
template <std::size_t N>
class LoopNest {
 public:
  /// Puts `loop` around those added so far. It is dropped if it runs once, and merged with the
  /// last one if it continues that one in every tensor.
  void wrap(const Loop<N>& loop) {
    if (loop.extent == 1) return;
    if (depth_ > 0 && continues(loops_[depth_ - 1], loop)) {
      loops_[depth_ - 1].extent *= loop.extent;
    } else {
      loops_[depth_++] = loop;
    }
  }

  /// The number of loops; 0 for a single element.
  [[nodiscard]] std::size_t depth() const { return depth_; }

  /// Levels from `depth()` up to `max_rank` run once.
  const Loop<N>& operator[](std::size_t level) const { return loops_[level]; }

  /// The number of iterations of the whole nest.
  [[nodiscard]] std::int64_t size() const {
    std::int64_t size = 1;
    for (std::size_t level = 0; level < depth_; ++level) size *= loops_[level].extent;
    return size;
  }

  /// The same walk over one of the tensors, which alone may need fewer loops.
  [[nodiscard]] LoopNest<1> only(std::size_t tensor) const {
    LoopNest<1> nest;
    for (std::size_t level = 0; level < depth_; ++level) {
      nest.wrap(Loop<1>{loops_[level].extent, {loops_[level].stride[tensor]}});
    }
    return nest;
  }

 private:
  static bool continues(const Loop<N>& inner, const Loop<N>& outer) {
    for (std::size_t tensor = 0; tensor < N; ++tensor) {
      if (outer.stride[tensor] != inner.stride[tensor] * inner.extent) return false;
    }
    return true;
  }

  std::array<Loop<N>, max_rank> loops_{};
  std::size_t depth_ = 0;
};

}  // namespace fusedops::core
