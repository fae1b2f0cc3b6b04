#pragma once

#include <cstdint>

namespace fusedops::cpu {

/// A multiple of every target's block size. Rows of prepared floats are padded to it, and hold
/// their elements in the order of a block of the input's type, which for float32 is the natural
/// one.
inline constexpr std::int64_t prepared_padding = 64;

constexpr std::int64_t padded(std::int64_t count) {
  return (count + prepared_padding - 1) / prepared_padding * prepared_padding;
}

/// Rows of consecutive elements.
template <class Void>
struct Rows {
  Void* operator[](std::int64_t row) const { return data + row * pitch; }

  Void* data = nullptr;
  std::int64_t pitch = 0;  ///< Elements from one row to the next.
};

}  // namespace fusedops::cpu
