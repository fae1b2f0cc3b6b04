#include "core/shape.h"

#include <algorithm>

namespace fusedops::core {

bool is_empty(const Dims& shape) { return std::find(shape.begin(), shape.end(), 0) != shape.end(); }

std::optional<std::int64_t> element_count(const Dims& shape) {
  if (is_empty(shape)) return 0;
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) {
    if (__builtin_mul_overflow(count, extent, &count)) return std::nullopt;
  }
  return count;
}

std::optional<std::int64_t> byte_span(const ConstTensorView& view) {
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

std::optional<Dims> broadcast(const Dims& a, const Dims& b) {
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
