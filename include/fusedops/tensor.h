#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <vector>

namespace fusedops {

/// Each operator says which it takes.
enum class DType : std::uint8_t {
  float32,
  float16,
  bfloat16,
  float8_e4m3fn,
  int8,
  int32,
  int64,
  boolean
};

/// Bytes in one element; 0 for a value outside the enumeration.
constexpr std::int64_t element_size(DType dtype) {
  switch (dtype) {
    case DType::float8_e4m3fn:
    case DType::int8:
    case DType::boolean: return 1;
    case DType::float16:
    case DType::bfloat16: return 2;
    case DType::float32:
    case DType::int32: return 4;
    case DType::int64: return 8;
  }
  return 0;
}

inline constexpr std::size_t max_rank = 8;

/// Extents or strides, outermost first. Holds its values inline.
///
/// A list longer than `max_rank` keeps its `rank()`, so that operators can refuse it by name, but
/// only its first `max_rank` values.
class Dims {
 public:
  Dims() = default;
  Dims(const std::int64_t* values, std::size_t rank) : rank_(rank) {
    std::copy_n(values, stored(), values_.begin());
  }
  Dims(std::initializer_list<std::int64_t> values) : Dims(values.begin(), values.size()) {}
  Dims(const std::vector<std::int64_t>& values) : Dims(values.data(), values.size()) {}

  [[nodiscard]] std::size_t rank() const { return rank_; }
  [[nodiscard]] const std::int64_t* begin() const { return values_.data(); }
  [[nodiscard]] const std::int64_t* end() const { return values_.data() + stored(); }
  std::int64_t operator[](std::size_t axis) const { return values_[axis]; }
  std::int64_t& operator[](std::size_t axis) { return values_[axis]; }

  friend bool operator==(const Dims& a, const Dims& b) {
    return a.rank_ == b.rank_ && a.values_ == b.values_;
  }
  friend bool operator!=(const Dims& a, const Dims& b) { return !(a == b); }

 private:
  [[nodiscard]] std::size_t stored() const { return std::min(rank_, max_rank); }

  std::array<std::int64_t, max_rank> values_{};
  std::size_t rank_ = 0;
};

/// The strides of a dense, row-major tensor.
inline Dims contiguous_strides(const Dims& shape) {
  Dims strides = shape;
  std::uint64_t stride = 1;  // Wraps only for shapes that are empty or that operators refuse.
  for (std::size_t axis = std::min(shape.rank(), max_rank); axis-- > 0;) {
    strides[axis] = static_cast<std::int64_t>(stride);
    stride *= static_cast<std::uint64_t>(std::max<std::int64_t>(shape[axis], 1));
  }
  return strides;
}

/// A tensor in memory that the caller owns. Use it as `TensorView` or `ConstTensorView`.
template <class Void>
struct BasicTensorView {
  BasicTensorView() = default;
  /// A dense, row-major view.
  BasicTensorView(Void* first, DType type, const Dims& extents)
      : BasicTensorView(first, type, extents, contiguous_strides(extents)) {}
  BasicTensorView(Void* first, DType type, const Dims& extents, const Dims& steps)
      : data(first), dtype(type), shape(extents), strides(steps) {}
  /// A writable view is also a readable one.
  template <class Other, class = std::enable_if_t<std::is_convertible_v<Other*, Void*>>>
  BasicTensorView(const BasicTensorView<Other>& view)
      : BasicTensorView(view.data, view.dtype, view.shape, view.strides) {}

  Void* data = nullptr;  ///< The first element, on the device of the call. May be null if empty.
  DType dtype = DType::float32;
  Dims shape;
  Dims strides;  ///< In elements, not negative. 0 repeats an input along that axis.
};

using TensorView = BasicTensorView<void>;
using ConstTensorView = BasicTensorView<const void>;

}  // namespace fusedops
