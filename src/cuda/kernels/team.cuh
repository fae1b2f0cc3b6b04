#pragma once

#include <cuda_runtime.h>

#include <bit>
#include <cmath>
#include <cstdint>

#include "cuda/kernels/types.cuh"

namespace fusedops::cuda {

inline constexpr int warp_size = 32;
/// It leaves each thread 64 registers.
inline constexpr int max_team = 1024;

/// The `blockDim.x` threads that share one group of a norm, with `held` packets each: a power of
/// two within a warp, or a whole block.
///
/// A sum is one binary tree over the bits of the packets' numbers, in the order 4, 3, 2, 1, 0, 5, 6
/// and up, whatever `held` is. A thread's own packets differ in the first of these bits, the lanes
/// of a warp in the next, and warps in the rest. So the launch may choose `held` by the size of the
/// batch, and a row's bits stay the same.
template <int held>
class Team {
 public:
  static int size_for(int packets) {
    const int threads = (packets + held - 1) / held;
    if (threads <= warp_size) return static_cast<int>(std::bit_ceil<unsigned>(threads));
    return (threads + warp_size - 1) / warp_size * warp_size;
  }

  /// The number of this thread's k-th packet within the group.
  static __device__ int packet(int k) {
    const unsigned spacing = blockDim.x < span ? blockDim.x : span;
    return static_cast<int>(threadIdx.x / span * warp_size + threadIdx.x % span + k * spacing);
  }

  /// Gives every thread `n` sums over all packets. All threads of the block must call it, and at
  /// most once for each `Real` and `n`, which have their own shared memory.
  template <class Real, int n>
  static __device__ Array<Real, n> sum(Array<Array<Real, n>, held> of_packet) {
#pragma unroll
    for (int half = held / 2; half > 0; half /= 2) {
#pragma unroll
      for (int k = 0; k < half; ++k) {
#pragma unroll
        for (int i = 0; i < n; ++i) of_packet[k][i] += of_packet[k + half][i];
      }
    }
    Array<Real, n> sums = of_packet[0];
#pragma unroll
    for (unsigned bit = span / 2; bit > 0; bit /= 2) {
      if (bit < blockDim.x) add_other_lane(sums, bit);
    }
#pragma unroll
    for (unsigned bit = span; bit < warp_size; bit *= 2) {
      if (bit < blockDim.x) add_other_lane(sums, bit);
    }
    return blockDim.x <= warp_size ? sums : sum_over_warps(sums);
  }

 private:
  /// The threads that share 32 consecutive packets.
  static constexpr unsigned span = warp_size / held;

  template <class Real, int n>
  static __device__ void add_other_lane(Array<Real, n>& sums, unsigned bit) {
#pragma unroll
    for (int i = 0; i < n; ++i) sums[i] += __shfl_xor_sync(~0U, sums[i], static_cast<int>(bit));
  }

  template <class Real, int n>
  static __device__ Array<Real, n> sum_over_warps(Array<Real, n> sums) {
    __shared__ Array<Array<Real, n>, warp_size> of_warp;
    const unsigned lane = threadIdx.x % warp_size;
    if (lane == 0) of_warp[threadIdx.x / warp_size] = sums;
    __syncthreads();
    sums = lane < blockDim.x / warp_size ? of_warp[lane] : Array<Real, n>{};
#pragma unroll
    for (unsigned bit = 1; bit < warp_size; bit *= 2) add_other_lane(sums, bit);
    return sums;
  }
};

/// Gives every thread of a block of whole warps the greatest of their sizes, once.
__device__ inline float greatest_of_block(float size) {
  __shared__ Floats<warp_size> of_warp;
  const auto over_warp = [](float value) {
#pragma unroll
    for (int bit = 1; bit < warp_size; bit *= 2) {
      value = fmaxf(value, __shfl_xor_sync(~0U, value, bit));
    }
    return value;
  };
  size = over_warp(size);
  const unsigned lane = threadIdx.x % warp_size;
  if (lane == 0) of_warp[threadIdx.x / warp_size] = size;
  __syncthreads();
  return over_warp(lane < blockDim.x / warp_size ? of_warp[lane] : 0);
}

}  // namespace fusedops::cuda
