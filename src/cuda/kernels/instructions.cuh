#pragma once

// The instructions that have no spelling in plain C++. The tests' host launcher replaces this file.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cstdint>
#include <type_traits>

#include "cuda/kernels/types.cuh"

namespace fusedops::cuda {

/// That a multiprocessor can hold.
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
inline constexpr int resident_threads = 2048;
#else
inline constexpr int resident_threads = 1536;
#endif

/// 2^x within 2 ULP. A subnormal result becomes zero.
__device__ inline float approximate_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

/// 1 / x within 1 ULP. A subnormal result becomes zero.
__device__ inline float approximate_reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

/// 1 / sqrt(x) within 2 ULP. A subnormal x counts as zero.
__device__ inline float approximate_reciprocal_root(float x) {
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

/// `value`, but the compiler cannot keep what it has once computed from it.
__device__ inline std::uint64_t unknown(std::uint64_t value) {
  asm volatile("" : "+l"(value));
  return value;
}

/// The two 16-bit values of a word, the low one first.
template <class T>
__device__ Floats<2> widen_pair(std::uint32_t word) {
  if constexpr (std::is_same_v<T, BFloat16>) {
    return {__uint_as_float(word << 16U), __uint_as_float(word & 0xFFFF0000U)};
  } else {
    const float2 pair = __half22float2(bit_cast<__half2>(word));
    return {pair.x, pair.y};
  }
}

/// Rounds to nearest even.
template <class T>
__device__ std::uint32_t round_pair(float low, float high) {
  if constexpr (std::is_same_v<T, BFloat16>) {
    return bit_cast<std::uint32_t>(__floats2bfloat162_rn(low, high));
  } else {
    return bit_cast<std::uint32_t>(__floats2half2_rn(low, high));
  }
}

/// To float8_e4m3fn, the first in the low byte. Rounds to nearest even.
__device__ inline std::uint16_t round_to_float8(float low, float high) {
  return __nv_cvt_float2_to_fp8x2({low, high}, __NV_SATFINITE, __NV_E4M3);
}

/// `from` is aligned to 16 bytes. Hints that the data is read once only make large tensors slower.
__device__ inline Packet load_packet(const void* from) {
  const uint4 words = *static_cast<const uint4*>(from);
  return {words.x, words.y, words.z, words.w};
}

/// `to` is aligned to 16 bytes.
__device__ inline void store_packet(void* to, const Packet& packet) {
  *static_cast<uint4*>(to) = {packet[0], packet[1], packet[2], packet[3]};
}

/// Every thread calls this before it touches global memory. From sm_90 on a kernel is launched
/// while the one before it drains: this waits for that one's writes, and then lets the next kernel
/// be launched in the same way.
__device__ inline void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace fusedops::cuda
