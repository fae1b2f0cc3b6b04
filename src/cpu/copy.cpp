// 128-bit vectors, which every target has, suit short rows best, so there is no dispatch here.

#include "cpu/copy.h"

#include <hwy/highway.h>

#include <array>
#include <cstring>

HWY_BEFORE_NAMESPACE();
namespace fusedops::cpu {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::int64_t vector_bytes = 16;

/// Covers a row with moves of `width` elements, of which the last may overlap the one before. The
/// source's stride is 1, or 0 to repeat one element.
template <class T, std::int64_t width, std::int64_t stride>
void move_rows(const T* from, std::int64_t from_pitch, T* to, std::int64_t to_pitch,
               std::int64_t rows, std::int64_t columns) {
  const hn::FixedTag<T, width> d;
  for (std::int64_t row = 0; row < rows; ++row) {
    const T* source = from + row * from_pitch;
    T* target = to + row * to_pitch;
    const auto move = [&](std::int64_t i) HWY_ATTR {
      hn::StoreU(stride == 0 ? hn::Set(d, *source) : hn::LoadU(d, source + i), d, target + i);
    };
    move(0);
    if constexpr (width * sizeof(T) == vector_bytes) {
      for (std::int64_t i = width; i < columns - width; i += width) move(i);
    }
    move(columns - width);
  }
}

/// Picks the widest move that a row can hold.
template <class T, std::int64_t stride, std::int64_t width = vector_bytes / sizeof(T)>
void move_rows_widely(const T* from, std::int64_t from_pitch, T* to, std::int64_t to_pitch,
                      std::int64_t rows, std::int64_t columns) {
  if constexpr (width > 1) {
    if (columns < width) {
      return move_rows_widely<T, stride, width / 2>(from, from_pitch, to, to_pitch, rows, columns);
    }
  }
  move_rows<T, width, stride>(from, from_pitch, to, to_pitch, rows, columns);
}

constexpr std::int64_t max_spread = 7;

/// `spread_shuffles<T>[times]` holds the `times` byte shuffles that repeat each element of a vector
/// that many times.
template <class T>
constexpr auto spread_shuffles = [] {
  std::array<std::array<std::uint8_t, max_spread * vector_bytes>, max_spread + 1> table{};
  for (std::size_t times = 1; times <= max_spread; ++times) {
    for (std::size_t byte = 0; byte < times * vector_bytes; ++byte) {
      table[times][byte] = byte / sizeof(T) / times * sizeof(T) + byte % sizeof(T);
    }
  }
  return table;
}();

/// Turns `a b c` into `a a b b c c`, for `times` = 2. Returns how many elements of `from` it used:
/// all that fill whole vectors.
template <class T, std::int64_t times = max_spread>
std::int64_t spread(const T* from, T* to, std::int64_t count, std::int64_t wanted_times) {
  if constexpr (times > 1) {
    if (wanted_times < times) return spread<T, times - 1>(from, to, count, wanted_times);
  }
  constexpr std::int64_t lanes = vector_bytes / sizeof(T);
  const hn::Full128<T> d;
  const hn::Full128<std::uint8_t> bytes;
  std::int64_t done = 0;
  for (; done + lanes <= count; done += lanes) {
    const auto values = hn::BitCast(bytes, hn::LoadU(d, from + done));
    for (std::int64_t k = 0; k < times; ++k) {
      const auto shuffle = hn::LoadU(bytes, &spread_shuffles<T>[times][k * vector_bytes]);
      hn::StoreU(hn::BitCast(d, hn::TableLookupBytes(values, shuffle)), d,
                 to + done * times + k * lanes);
    }
  }
  return done;
}

/// Between `n` rows and dense groups of `n`, as a convolution's taps and its state may lie.
template <std::int64_t n, bool to_groups, class T>
void regroup(const T* from, T* to, std::int64_t pitch, std::int64_t groups) {
  const hn::Full128<T> d;
  std::array<hn::Vec<decltype(d)>, 4> v{};
  for (std::int64_t i = 0; i < groups; i += vector_bytes / sizeof(T)) {
    if constexpr (to_groups) {
      for (std::int64_t row = 0; row < n; ++row) v[row] = hn::LoadU(d, from + row * pitch + i);
      n == 3 ? hn::StoreInterleaved3(v[0], v[1], v[2], d, to + n * i)
             : hn::StoreInterleaved4(v[0], v[1], v[2], v[3], d, to + n * i);
    } else {
      n == 3 ? hn::LoadInterleaved3(d, from + n * i, v[0], v[1], v[2])
             : hn::LoadInterleaved4(d, from + n * i, v[0], v[1], v[2], v[3]);
      for (std::int64_t row = 0; row < n; ++row) hn::StoreU(v[row], d, to + row * pitch + i);
    }
  }
}

/// Four rows of four. Riffling them twice makes rows of the columns.
void transpose_square(const std::uint32_t* from, std::int64_t from_pitch, std::uint32_t* to,
                      std::int64_t to_pitch) {
  const hn::Full128<std::uint32_t> d;
  std::array<hn::Vec<decltype(d)>, 4> v{};
  for (std::int64_t i = 0; i < 4; ++i) v[i] = hn::LoadU(d, from + i * from_pitch);
  for (int turn = 0; turn < 2; ++turn) {
    v = {hn::InterleaveLower(d, v[0], v[2]), hn::InterleaveUpper(d, v[0], v[2]),
         hn::InterleaveLower(d, v[1], v[3]), hn::InterleaveUpper(d, v[1], v[3])};
  }
  for (std::int64_t i = 0; i < 4; ++i) hn::StoreU(v[i], d, to + i * to_pitch);
}

/// `to[column][row] = from[row][column]`, if whole vectors can do it.
template <class T>
bool transpose(const T* from, std::int64_t from_pitch, T* to, std::int64_t to_pitch,
               std::int64_t rows, std::int64_t columns) {
  if (rows == to_pitch && (rows == 3 || rows == 4) && columns % 8 == 0) {
    (rows == 3 ? regroup<3, true, T> : regroup<4, true, T>)(from, to, from_pitch, columns);
    return true;
  }
  if (columns == from_pitch && (columns == 3 || columns == 4) && rows % 8 == 0) {
    (columns == 3 ? regroup<3, false, T> : regroup<4, false, T>)(from, to, to_pitch, rows);
    return true;
  }
  if constexpr (sizeof(T) == 4) {
    if (rows % 4 != 0 || columns % 4 != 0) return false;
    for (std::int64_t row = 0; row < rows; row += 4) {
      for (std::int64_t i = 0; i < columns; i += 4) {
        transpose_square(from + row * from_pitch + i, from_pitch, to + i * to_pitch + row,
                         to_pitch);
      }
    }
  }
  return sizeof(T) == 4;
}

/// One of two interleaved halves. No load passes the row's last element.
template <class T>
void take_evens(const T* from, T* to, std::int64_t count) {
  constexpr std::int64_t lanes = vector_bytes / sizeof(T);
  const hn::Full128<T> d;
  std::int64_t i = 0;
  for (; i + lanes < count; i += lanes) {
    const auto low = hn::LoadU(d, from + 2 * i);
    hn::StoreU(hn::ConcatEven(d, hn::LoadU(d, from + 2 * i + lanes), low), d, to + i);
  }
  for (; i < count; ++i) to[i] = from[2 * i];
}

template <class T>
void copy_one_by_one(Patch<const void> from, Patch<void> to, std::int64_t rows,
                     std::int64_t columns) {
  for (std::int64_t row = 0; row < rows; ++row) {
    const T* source = static_cast<const T*>(from.data) + row * from.pitch;
    T* target = static_cast<T*>(to.data) + row * to.pitch;
    for (std::int64_t i = 0; i < columns; ++i) target[i * to.stride] = source[i * from.stride];
  }
}

template <class T>
void copy_elements(Patch<const void> source, Patch<void> target, std::int64_t rows,
                   std::int64_t columns) {
  const T* from = static_cast<const T*>(source.data);
  T* to = static_cast<T*>(target.data);
  if (target.stride == 1 && source.stride == 1) {
    move_rows_widely<T, 1>(from, source.pitch, to, target.pitch, rows, columns);
  } else if (target.stride == 1 && source.stride == 0) {
    const bool spreads = source.pitch == 1 && target.pitch == columns && columns <= max_spread;
    const std::int64_t done = spreads ? spread(from, to, rows, columns) : 0;
    move_rows_widely<T, 0>(from + done, source.pitch, to + done * columns, target.pitch,
                           rows - done, columns);
  } else if (target.stride == 1 && source.stride == 2) {
    for (std::int64_t row = 0; row < rows; ++row) {
      take_evens(from + row * source.pitch, to + row * target.pitch, columns);
    }
  } else {
    if (source.pitch == 1 && target.stride == 1 &&
        // NOLINTNEXTLINE(readability-suspicious-call-argument): its rows are our columns.
        transpose(from, source.stride, to, target.pitch, columns, rows)) {
      return;
    }
    if (source.stride == 1 && target.pitch == 1 &&
        transpose(from, source.pitch, to, target.stride, rows, columns)) {
      return;
    }
    copy_one_by_one<T>(source, target, rows, columns);
  }
}

}  // namespace
}  // namespace fusedops::cpu
HWY_AFTER_NAMESPACE();

namespace fusedops::cpu {

void copy_patch(Patch<const void> from, Patch<void> to, std::int64_t rows, std::int64_t columns,
                std::int64_t element_size) {
  if (element_size == 1) return copy_one_by_one<std::uint8_t>(from, to, rows, columns);
  if (element_size == 2) return copy_elements<std::uint16_t>(from, to, rows, columns);
  copy_elements<std::uint32_t>(from, to, rows, columns);
}

}  // namespace fusedops::cpu
