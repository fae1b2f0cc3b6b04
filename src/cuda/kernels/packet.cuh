#pragma once

// Between stored elements, packets and floats.

#include <cstdint>

#include "cuda/kernels/instructions.cuh"
#include "cuda/kernels/types.cuh"

namespace fusedops::cuda {

template <class T>
__device__ Values<T> widen(const Packet& packet) {
  if constexpr (sizeof(T) == 4) {
    return bit_cast<Values<T>>(packet);
  } else {
    Values<T> values;
#pragma unroll
    for (int word = 0; word < 4; ++word) {
      const Floats<2> pair = widen_pair<T>(packet[word]);
      values[2 * word] = pair[0];
      values[2 * word + 1] = pair[1];
    }
    return values;
  }
}

template <class T>
__device__ Packet narrow(const Values<T>& values) {
  if constexpr (sizeof(T) == 4) {
    return bit_cast<Packet>(values);
  } else {
    Packet packet;
#pragma unroll
    for (int word = 0; word < 4; ++word) {
      packet[word] = round_pair<T>(values[2 * word], values[2 * word + 1]);
    }
    return packet;
  }
}

/// The packet whose element i is `element(i)`.
template <class T, class Element>
__device__ Packet gather(Element element) {
  Packet packet;
#pragma unroll
  for (int word = 0; word < 4; ++word) {
    if constexpr (sizeof(T) == 4) {
      packet[word] = bit_cast<std::uint32_t>(element(word));
    } else {
      packet[word] = static_cast<std::uint32_t>(element(2 * word)) |
                     static_cast<std::uint32_t>(element(2 * word + 1)) << 16U;
    }
  }
  return packet;
}

template <class T>
__device__ Packet repeat(T element) {
  return gather<T>([element](int /*i*/) { return element; });
}

template <class T>
__device__ T element_of(const Packet& packet, int i) {
  if constexpr (sizeof(T) == 4) {
    return bit_cast<T>(packet[i]);
  } else {
    return static_cast<T>(static_cast<std::uint16_t>(packet[i / 2] >> (i % 2 * 16)));
  }
}

__host__ __device__ inline bool is_packet_aligned(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) % sizeof(Packet) == 0;
}

}  // namespace fusedops::cuda
