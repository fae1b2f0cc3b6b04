#include "cpu/head_state.h"

#include <algorithm>
#include <utility>

#include "cpu/kernels/floats.h"
#include "cpu/sequences.h"

namespace fusedops::cpu {

HeadState::HeadState(const TensorView& state, std::int64_t slot, std::int64_t head,
                     std::int64_t column, std::int64_t width)
    : dtype_(state.dtype),
      is_transposed_(is_transposed(state)),
      stored_{element_at(state, slot, head, 0, column), state.strides[2], state.strides[3]},
      rows_(state.shape[2]),
      columns_(width) {
  if (!is_transposed_) return;
  std::swap(stored_.pitch, stored_.stride);
  std::swap(rows_, columns_);
}

Rows<float> HeadState::in_place() const {
  if (dtype_ != DType::float32 || stored_.stride != 1 || columns_ != padded(columns_)) return {};
  return {static_cast<float*>(stored_.data), stored_.pitch};
}

void HeadState::load_by_key(Rows<float> to, Rows<float> band) const {
  if (!is_transposed_) return load(to);
  zero_rows({to.data + rows_, to.pitch}, columns_, padded(rows_) - rows_);
  for (std::int64_t row = 0; row < rows_; row += band_rows) {
    const std::int64_t count = std::min(band_rows, rows_ - row);
    load_band(row, count, band);
    copy_patch({band.data, 1, band.pitch}, {to.data + row, to.pitch, 1}, columns_, count,
               sizeof(float));
  }
}

void HeadState::store_by_key(Rows<float> from, Rows<float> band) const {
  if (!is_transposed_) return store(from);
  for (std::int64_t row = 0; row < rows_; row += band_rows) {
    const std::int64_t count = std::min(band_rows, rows_ - row);
    copy_patch({from.data + row, 1, from.pitch}, {band.data, band.pitch, 1}, count, columns_,
               sizeof(float));
    store_band(row, count, band);
  }
}

Patch<void> HeadState::from_row(std::int64_t row) const {
  return {offset_by(stored_.data, row * stored_.pitch * element_size(dtype_)), stored_.pitch,
          stored_.stride};
}

void HeadState::load_band(std::int64_t row, std::int64_t count, Rows<float> to) const {
  widen_patch(readable(from_row(row)), dtype_, to, count, columns_);
}

void HeadState::store_band(std::int64_t row, std::int64_t count, Rows<float> from) const {
  narrow_patch({from.data, from.pitch}, from_row(row), dtype_, count, columns_);
}

}  // namespace fusedops::cpu
