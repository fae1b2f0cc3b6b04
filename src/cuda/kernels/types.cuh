#pragma once

// What kernels keep in registers.

#include <cuda_runtime.h>

#include <cstdint>
#include <cstring>

namespace fusedops::cuda {

/// The stored forms of the 16-bit types. Arithmetic is in float.
enum class Float16 : std::uint16_t {};
enum class BFloat16 : std::uint16_t {};

/// Device code cannot call std::array's members.
template <class Value, int n>
struct Array {
  static constexpr int size = n;

  Value values[n];  // NOLINT(modernize-avoid-c-arrays)

  __host__ __device__ Value& operator[](int i) { return values[i]; }
  __host__ __device__ const Value& operator[](int i) const { return values[i]; }
};

template <int n>
using Floats = Array<float, n>;

/// Consecutive elements as they are stored: what the widest load or store moves.
using Packet = Array<std::uint32_t, 4>;

template <class T>
inline constexpr int packet_size = sizeof(Packet) / sizeof(T);

/// The elements of a packet, widened.
template <class T>
using Values = Floats<packet_size<T>>;

template <class To, class From>
__device__ To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

}  // namespace fusedops::cuda
