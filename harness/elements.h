#pragma once

// Scalar access to tensors of any type and layout. It shares no code with the kernels it judges.

#include <array>
#include <cstdint>

#include "fusedops/tensor.h"

namespace fusedops::harness {

double read_element(const void* data, DType dtype, std::int64_t offset);

/// Rounds to nearest even.
void write_element(void* data, DType dtype, std::int64_t offset, double value);

/// The same two for int32, int64 and bool.
std::int64_t read_index(const void* data, DType dtype, std::int64_t offset);
void write_index(void* data, DType dtype, std::int64_t offset, std::int64_t value);

/// The nearest value of the type, ties to even; infinite past the largest, if the type has that.
double round_to(DType dtype, double value);

/// The spacing of the type's values around `value`.
double ulp(DType dtype, double value);

/// One row of a view, along its last axis.
class Row {
 public:
  /// Row `index`, in row-major order, of `view` broadcast to `shape`.
  Row(const ConstTensorView& view, const Dims& shape, std::int64_t index);

  [[nodiscard]] std::int64_t offset(std::int64_t column) const { return start_ + column * stride_; }
  double operator[](std::int64_t column) const {
    return read_element(data_, dtype_, offset(column));
  }

 private:
  const void* data_;
  DType dtype_;
  std::int64_t start_ = 0;
  std::int64_t stride_ = 0;
};

/// The extent of the last axis; 1 for rank 0.
std::int64_t row_length(const Dims& shape);

/// 0 if the tensor is empty.
std::int64_t row_count(const Dims& shape);

}  // namespace fusedops::harness
