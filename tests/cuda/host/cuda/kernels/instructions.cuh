#pragma once

// Takes the place of src/cuda/kernels/instructions.cuh on the host.

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <type_traits>

#include "cuda/kernels/types.cuh"
#include "harness/elements.h"

namespace fusedops::cuda {

inline float flush(float x) { return std::fpclassify(x) == FP_SUBNORMAL ? 0 * x : x; }

inline float approximate_exp2(float x) { return flush(std::exp2(x)); }
inline float approximate_reciprocal(float x) { return flush(1 / x); }
inline float approximate_reciprocal_root(float x) { return 1 / std::sqrt(flush(x)); }

inline std::uint64_t unknown(std::uint64_t value) { return value; }

template <class T>
constexpr DType dtype_of = std::is_same_v<T, BFloat16> ? DType::bfloat16 : DType::float16;

template <class T>
Floats<2> widen_pair(std::uint32_t word) {
  const auto pair = bit_cast<Array<std::uint16_t, 2>>(word);
  return {static_cast<float>(harness::read_element(&pair, dtype_of<T>, 0)),
          static_cast<float>(harness::read_element(&pair, dtype_of<T>, 1))};
}

template <class T>
std::uint32_t round_pair(float low, float high) {
  Array<std::uint16_t, 2> pair{};
  harness::write_element(&pair, dtype_of<T>, 0, low);
  harness::write_element(&pair, dtype_of<T>, 1, high);
  return bit_cast<std::uint32_t>(pair);
}

inline std::uint16_t round_to_float8(float low, float high) {
  std::uint16_t pair = 0;
  harness::write_element(&pair, DType::float8_e4m3fn, 0, low);
  harness::write_element(&pair, DType::float8_e4m3fn, 1, high);
  return pair;
}

/// A GPU faults on a misaligned address.
template <class Void>
Void* aligned(Void* address) {
  if (reinterpret_cast<std::uintptr_t>(address) % sizeof(Packet) != 0) std::abort();
  return address;
}

inline Packet load_packet(const void* from) {
  ++host_cuda::gpu.packets_loaded;
  Packet packet;
  std::memcpy(&packet, aligned(from), sizeof(Packet));
  return packet;
}

inline void store_packet(void* to, const Packet& packet) {
  ++host_cuda::gpu.packets_stored;
  std::memcpy(aligned(to), &packet, sizeof(Packet));
}

inline void await_earlier_kernels() {}

}  // namespace fusedops::cuda
