#pragma once

// Kernels see only consecutive elements. Rows that are strided, or too short to fill a vector, pass
// through a small buffer by this copy.

#include <cstdint>

namespace fusedops::cpu {

/// Where the elements of a two-dimensional patch lie. Both distances are in elements.
template <class Void>
struct Patch {
  Void* data;
  std::int64_t pitch;   ///< From row to row.
  std::int64_t stride;  ///< Within a row.
};

inline Patch<const void> readable(Patch<void> patch) {
  return {patch.data, patch.pitch, patch.stride};
}

/// Copies `rows` by `columns` elements of 1, 2 or 4 bytes. No other byte is read or written.
void copy_patch(Patch<const void> from, Patch<void> to, std::int64_t rows, std::int64_t columns,
                std::int64_t element_size);

/// Fills them with +0.
inline void zero_patch(Patch<void> to, std::int64_t rows, std::int64_t columns,
                       std::int64_t element_size) {
  constexpr std::uint32_t zero = 0;
  copy_patch({&zero, 0, 0}, to, rows, columns, element_size);
}

/// The address `bytes` past `data`.
inline const void* offset_by(const void* data, std::int64_t bytes) {
  return static_cast<const char*>(data) + bytes;
}

inline void* offset_by(void* data, std::int64_t bytes) { return static_cast<char*>(data) + bytes; }

}  // namespace fusedops::cpu
