// Shapes and tensors, as shape inference and tiling see them.
#pragma once

#include <algorithm>
#include <limits>

#include "ascsim_host/types.h"

namespace gert {

class Shape {
 public:
  static constexpr std::size_t kMaxDimNum = 25;
  static constexpr std::int64_t kInvalidDimValue = std::numeric_limits<std::int64_t>::min();

  Shape() = default;
  Shape(const std::initializer_list<std::int64_t>& extents) {
    for (const std::int64_t extent : extents) AppendDim(extent);
  }

  [[nodiscard]] std::size_t GetDimNum() const { return rank_; }
  void SetDimNum(std::size_t rank) { rank_ = rank; }
  [[nodiscard]] bool IsScalar() const { return rank_ == 0; }
  void SetScalar() { rank_ = 0; }

  [[nodiscard]] std::int64_t GetDim(std::size_t axis) const {
    return axis < kMaxDimNum ? extents_[axis] : kInvalidDimValue;
  }
  void SetDim(std::size_t axis, std::int64_t extent) {
    if (axis >= kMaxDimNum) return;
    extents_[axis] = extent;
    rank_ = axis > rank_ ? axis : rank_;
  }
  Shape& AppendDim(std::int64_t extent) {
    if (rank_ < kMaxDimNum) extents_[rank_++] = extent;
    return *this;
  }
  const std::int64_t& operator[](std::size_t axis) const { return extents_.at(axis); }
  std::int64_t& operator[](std::size_t axis) { return extents_.at(axis); }

  [[nodiscard]] std::int64_t GetShapeSize() const {
    std::int64_t size = 1;
    for (std::size_t axis = 0; axis < rank_; ++axis) {
      if (__builtin_mul_overflow(size, GetDim(axis), &size)) return kInvalidDimValue;
    }
    return size;
  }

  bool operator==(const Shape& other) const {
    return rank_ == other.rank_ &&
           std::equal(extents_.begin(), extents_.begin() + rank_, other.extents_.begin());
  }
  bool operator!=(const Shape& other) const { return !(*this == other); }

 private:
  std::size_t rank_ = 0;
  std::array<std::int64_t, kMaxDimNum> extents_{};
};

struct Stride : Shape {
  [[nodiscard]] std::int64_t GetStride(std::size_t axis) const { return GetDim(axis); }
};

class StorageShape {
 public:
  StorageShape() = default;
  StorageShape(const Shape& origin, const Shape& storage) : origin_(origin), storage_(storage) {}

  [[nodiscard]] const Shape& GetShape() const { return origin_; }
  [[nodiscard]] const Shape& GetOriginShape() const { return origin_; }
  [[nodiscard]] const Shape& GetStorageShape() const { return storage_; }
  Shape& MutableShape() { return origin_; }
  Shape& MutableOriginShape() { return origin_; }
  Shape& MutableStorageShape() { return storage_; }
  bool operator==(const StorageShape& other) const {
    return origin_ == other.origin_ && storage_ == other.storage_;
  }
  bool operator!=(const StorageShape& other) const { return !(*this == other); }

 private:
  Shape origin_;
  Shape storage_;
};

struct StorageFormat {
  [[nodiscard]] ge::Format GetOriginFormat() const { return format; }
  [[nodiscard]] ge::Format GetStorageFormat() const { return format; }

  ge::Format format = ge::FORMAT_ND;
};

struct CompileTimeTensorDesc : StorageFormat {
  [[nodiscard]] ge::DataType GetDataType() const { return type; }
  [[nodiscard]] const StorageFormat& GetFormat() const { return *this; }

  ge::DataType type = ge::DT_UNDEFINED;
};

struct Tensor : CompileTimeTensorDesc {
  [[nodiscard]] const StorageShape& GetShape() const { return shape; }
  [[nodiscard]] const Shape& GetOriginShape() const { return shape.GetOriginShape(); }
  [[nodiscard]] const Shape& GetStorageShape() const { return shape.GetStorageShape(); }
  [[nodiscard]] std::int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
  [[nodiscard]] std::size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), type); }
  [[nodiscard]] const void* GetAddr() const { return data; }
  template <typename T>
  [[nodiscard]] const T* GetData() const {
    return static_cast<const T*>(data);
  }

  StorageShape shape;
  const void* data = nullptr;
};

template <typename T>
class Range {
 public:
  explicit Range(T* both = nullptr) : Range(both, both) {}
  Range(T* min, T* max) : min_(min), max_(max) {}

  [[nodiscard]] T* GetMin() const { return min_; }
  [[nodiscard]] T* GetMax() const { return max_; }
  void SetMin(T* min) { min_ = min; }
  void SetMax(T* max) { max_ = max; }

 private:
  T* min_;
  T* max_;
};

}  // namespace gert
