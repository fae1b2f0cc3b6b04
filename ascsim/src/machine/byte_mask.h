// Sets of the 256 bytes of a repeat or a register.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "ascsim/detail/reg.h"

namespace ascsim::detail {

constexpr int block_bytes = 32;
constexpr int vector_blocks = vector_bytes / block_bytes;

constexpr std::int64_t round_up(std::int64_t value, std::int64_t unit) {
  return (value + unit - 1) / unit * unit;
}

// The lowest `count` bits of a word, clamped to what it has.
template <typename Word>
constexpr Word low_bits(std::int64_t count) {
  if (count <= 0) return 0;
  return count >= 8 * std::int64_t{sizeof(Word)} ? ~Word{0} : (Word{1} << count) - 1;
}

struct ByteMask {
  std::array<std::uint32_t, vector_blocks> blocks{};

  static constexpr ByteMask first(std::int64_t bytes) {
    ByteMask mask;
    for (int i = 0; i < vector_blocks; ++i) {
      mask.blocks[i] = low_bits<std::uint32_t>(bytes - i * block_bytes);
    }
    return mask;
  }
  static constexpr ByteMask all() { return first(vector_bytes); }

  [[nodiscard]] bool has(int byte) const { return (blocks[byte / 32] >> (byte % 32) & 1U) != 0; }
  void add(int byte, int width = 1) {
    blocks[byte / 32] |= low_bits<std::uint32_t>(width) << (byte % 32);
  }
  [[nodiscard]] bool empty() const { return *this == ByteMask{}; }

  // Every element of `width` bytes that has a byte in this set.
  [[nodiscard]] ByteMask widened(int width) const {
    const auto element = low_bits<std::uint32_t>(width);
    ByteMask mask = *this;
    for (std::uint32_t& word : mask.blocks) {
      for (int shift = 1; shift < width; shift *= 2) word |= word >> shift;
      word = (word & (~0U / element)) * element;
    }
    return mask;
  }

  bool operator==(const ByteMask&) const = default;
  ByteMask operator~() const {
    ByteMask mask = *this;
    for (std::uint32_t& word : mask.blocks) word = ~word;
    return mask;
  }
  ByteMask operator&(ByteMask other) const {
    for (int i = 0; i < vector_blocks; ++i) other.blocks[i] &= blocks[i];
    return other;
  }
  ByteMask& operator|=(const ByteMask& other) { return *this = ~(~*this & ~other); }
};

// All ones is a NaN in every floating-point type.
inline Vector never_written() {
  Vector vector;
  vector.bytes.fill(0xFF);
  vector.unknown.fill(0xFF);
  return vector;
}

inline bool any_set(const std::uint8_t* bytes, std::int64_t count) {
  std::uint8_t all = 0;
  for (std::int64_t i = 0; i < count; ++i) all |= bytes[i];
  return all != 0;
}

// Copies those bytes of one block that `mask` has.
inline void copy_masked(std::uint8_t* to, const std::uint8_t* from, std::uint32_t mask) {
  if (mask == ~0U) {
    std::copy_n(from, block_bytes, to);
    return;
  }
  for (; mask != 0; mask &= mask - 1) to[std::countr_zero(mask)] = from[std::countr_zero(mask)];
}

inline void copy_masked(Vector& to, const Vector& from, const ByteMask& mask) {
  for (int i = 0; i < vector_blocks; ++i) {
    const int at = i * block_bytes;
    copy_masked(&to.bytes[at], &from.bytes[at], mask.blocks[i]);
    copy_masked(&to.unknown[at], &from.unknown[at], mask.blocks[i]);
  }
}

}  // namespace ascsim::detail
