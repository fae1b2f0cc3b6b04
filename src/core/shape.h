#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "fusedops/tensor.h"

namespace fusedops::core {

inline bool is_empty(const Dims& shape) {
  return std::find(shape.begin(), shape.end(), 0) != shape.end();
}

/// The number of elements, or nothing if it overflows. The extents must not be negative.
inline std::optional<std::int64_t> element_count(const Dims& shape) {
  if (is_empty(shape)) return 0;
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) {
    if (__builtin_mul_overflow(count, extent, &count)) return std::nullopt;
  }
  return count;
}

/// The bytes from the start of a view's first element to the end of its last, or nothing if they
/// overflow. The view must not be empty, nor its strides negative.
inline std::optional<std::int64_t> byte_span(const ConstTensorView& view) {
  std::int64_t span = 1;
  for (std::size_t axis = 0; axis < view.shape.rank(); ++axis) {
    std::int64_t reach = 0;
    if (__builtin_mul_overflow(view.shape[axis] - 1, view.strides[axis], &reach) ||
        __builtin_add_overflow(span, reach, &span)) {
      return std::nullopt;
    }
  }
  if (__builtin_mul_overflow(span, element_size(view.dtype), &span)) return std::nullopt;
  return span;
}

/// The stride of `view` along the axis that lies `depth` places from the innermost, once the view
/// is broadcast: 0 where it has no such axis or only one element on it.
inline std::int64_t broadcast_stride(const ConstTensorView& view, std::size_t depth) {
  if (depth >= view.shape.rank()) return 0;
  const std::size_t axis = view.shape.rank() - 1 - depth;
  return view.shape[axis] == 1 ? 0 : view.strides[axis];
}

/// The extent of the axis that lies `depth` places from the innermost; 1 past the rank.
inline std::int64_t broadcast_extent(const Dims& shape, std::size_t depth) {
  return depth < shape.rank() ? shape[shape.rank() - 1 - depth] : 1;
}

/// Of the element that is `index`th in row-major order.
inline std::int64_t offset_of(const Dims& shape, const Dims& strides, std::int64_t index) {
  std::int64_t offset = 0;
  for (std::size_t axis = shape.rank(); axis-- > 0; index /= shape[axis]) {
    offset += index % shape[axis] * strides[axis];
  }
  return offset;
}

/// Whether the elements follow one another in row-major order.
inline bool is_dense(const ConstTensorView& view) {
  if (is_empty(view.shape)) return true;
  const Dims dense = contiguous_strides(view.shape);
  for (std::size_t axis = 0; axis < view.shape.rank(); ++axis) {
    if (view.shape[axis] != 1 && view.strides[axis] != dense[axis]) return false;
  }
  return true;
}

/// NumPy's broadcast of two shapes, or nothing if there is none.
inline std::optional<Dims> broadcast(const Dims& a, const Dims& b) {
  Dims shape = a.rank() >= b.rank() ? a : b;
  if (shape.rank() > max_rank) return std::nullopt;
  for (std::size_t depth = 0; depth < shape.rank(); ++depth) {
    const std::int64_t in_a = broadcast_extent(a, depth);
    const std::int64_t in_b = broadcast_extent(b, depth);
    if (in_a != in_b && in_a != 1 && in_b != 1) return std::nullopt;
    shape[shape.rank() - 1 - depth] = in_a == 1 ? in_b : in_a;
  }
  return shape;
}

}  // namespace fusedops::core
