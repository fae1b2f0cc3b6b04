#pragma once

// From a position in a nest of loops to offsets in tensors, without a division.

#include <cuda_runtime.h>

#include <bit>
#include <cstdint>

#include "core/loop_nest.h"
#include "cuda/kernels/types.cuh"

namespace fusedops::cuda {

/// Divides by a multiplication (Granlund and Montgomery, 1994). A default one gives 0.
template <class Index>
class Divider {
 public:
  Divider() = default;

  /// `divisor` is at least 2. It and every dividend leave the top bit of `Index` clear.
  explicit Divider(Index divisor) : shift_(std::bit_width(divisor - 1) - 1) {
    factor_ = static_cast<Index>((__uint128_t{1} << (8 * sizeof(Index) + shift_)) / divisor + 1);
  }

  __device__ Index operator()(Index dividend) const {
    if constexpr (sizeof(Index) == 4) {
      return __umulhi(dividend, factor_) >> shift_;
    } else {
      return __umul64hi(dividend, factor_) >> shift_;
    }
  }

 private:
  Index factor_ = 0;
  unsigned shift_ = 0;
};

/// Where `tensors` tensors stand after some steps of at most `levels` loops. Steps are counted in
/// `Index`, and offsets in 64 bits.
///
/// If a loop has made q steps in all, each of them has added that loop's stride and taken back one
/// whole run of the loop inside. So an offset is a sum of quotients times constants, and needs no
/// remainder.
template <class Steps, int levels, int tensors>
class Walk {
 public:
  using Index = Steps;
  /// In elements. Their terms may wrap round; they themselves do not.
  using Offsets = Array<std::uint64_t, tensors>;

  Walk() = default;

  explicit Walk(const core::LoopNest<tensors>& loops) : depth_(static_cast<int>(loops.depth())) {
    for (int t = 0; t < tensors; ++t) innermost_[t] = loops[0].stride[t];
    for (int level = 1; level < depth_; ++level) {
      const core::Loop<tensors>& inner = loops[level - 1];
      Outer& outer = outer_[level - 1];
      outer.steps = Divider<Index>(static_cast<Index>(inner.extent));
      for (int t = 0; t < tensors; ++t) {
        outer.jump[t] = static_cast<std::uint64_t>(loops[level].stride[t]) -
                        static_cast<std::uint64_t>(inner.stride[t]) * inner.extent;
      }
    }
  }

  __device__ Offsets operator()(Index steps) const {
    Offsets offsets;
#pragma unroll
    for (int t = 0; t < tensors; ++t) offsets[t] = steps * innermost_[t];
    // With two levels it is cheaper to add the outer loop's zero than to ask whether there is one.
    const int depth = levels == 2 ? 2 : depth_;
#pragma unroll 1
    for (int level = 1; level < depth; ++level) {
      const Outer& outer = outer_[level - 1];
      steps = outer.steps(steps);
#pragma unroll
      for (int t = 0; t < tensors; ++t) offsets[t] += steps * outer.jump[t];
    }
    return offsets;
  }

 private:
  struct Outer {
    Divider<Index> steps;  ///< Gives this loop's steps from those of the loop inside.
    Offsets jump{};
  };

  int depth_ = 0;
  Offsets innermost_{};
  Array<Outer, levels - 1> outer_{};
};

}  // namespace fusedops::cuda
