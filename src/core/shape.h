#pragma once

#include <cstdint>
#include <optional>

#include "fusedops/tensor.h"

namespace fusedops::core {

bool is_empty(const Dims& shape);

/// The number of elements, or nothing if it overflows. The extents must not be negative.
std::optional<std::int64_t> element_count(const Dims& shape);

/// The bytes from the start of a view's first element to the end of its last, or nothing if they
/// overflow. The view must not be empty, nor its strides negative.
std::optional<std::int64_t> byte_span(const ConstTensorView& view);

/// NumPy's broadcast of two shapes, or nothing if there is none.
std::optional<Dims> broadcast(const Dims& a, const Dims& b);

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

}  // namespace fusedops::core
