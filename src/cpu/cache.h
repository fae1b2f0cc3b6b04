#pragma once

// How kernels treat the cache.

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace fusedops::cpu {

inline constexpr std::size_t cache_line = 64;
inline constexpr std::int64_t floats_in_line = cache_line / sizeof(float);

/// How far ahead of its reads a kernel prefetches, in bytes. Further gains nothing, nor does a
/// non-temporal hint.
inline constexpr std::int64_t prefetch_distance = 2048;

/// A cached store first reads the line that it overwrites. A streaming store does not, which saves
/// up to a third of the traffic, but it leaves nothing in the cache for the next operator.
enum class Stores : std::uint8_t { cached, streaming };

inline constexpr std::size_t stream_alignment = 16;

/// Streams only when the call would push its own output out of the cache anyway. The cache size
/// that the system reports is no guide, as virtual machines share theirs. Streaming pays even into
/// pages that have just been mapped.
constexpr Stores choose_stores(double bytes_moved, int threads) {
  constexpr double mebibyte = 1 << 20;
  return bytes_moved > mebibyte * std::max(24, 3 * threads) ? Stores::streaming : Stores::cached;
}

/// For data that is wanted too late, or is too large, for L1. The address need not be readable.
/// GCC drops a call of a function that only prefetches, unless it has been inlined by then.
[[gnu::always_inline]] inline void prefetch_to_l2(std::uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);  // NOLINT(*-int-to-ptr)
}

/// The inputs of the next rows. A pass that reads only the cache asks for them as it goes.
struct Ahead {
  [[gnu::always_inline]] void prefetch(std::int64_t offset) const {
    prefetch_to_l2(x + offset);
    prefetch_to_l2(residual + offset);
  }

  std::uintptr_t x, residual;
};

inline bool is_aligned(const void* address, std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
}

}  // namespace fusedops::cpu
