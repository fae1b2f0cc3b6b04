#pragma once

// Small steps of the Memory API, which both architectures have. Each ends with a `fence`, unless it
// says otherwise.

#include "prelude.h"

namespace fusedops::ascend::FUSEDOPS_ARCH {

constexpr uint32_t max_repeats = 255;
constexpr uint32_t block_floats = block_bytes / sizeof(float);

/// 2201 does not order one vector call after another, and these kernels do not rely on the compiler
/// to.
__aicore__ inline void fence() {
  if constexpr (__NPU_ARCH__ == 2201) PipeBarrier<PIPE_V>();
}

/// For a stride of a repeat or a block.
__aicore__ inline uint8_t blocks_in(uint32_t floats) {
  return static_cast<uint8_t>(floats / block_floats);
}

/// Copies the values as float. Unlike the others, it leaves the fence to its caller.
template <class T>
__aicore__ inline void widen(const LocalTensor<float>& out, const LocalTensor<T>& in,
                             uint32_t count) {
  if constexpr (is_float<T>) {
    Muls(out, in, 1.0F, count);
  } else {
    Cast(out, in, RoundMode::CAST_NONE, count);
  }
}

/// Copies the values as `T`, rounded once.
template <class T>
__aicore__ inline void round_to(const LocalTensor<T>& out, const LocalTensor<float>& in,
                                uint32_t count) {
  if constexpr (is_float<T>) {
    Muls(out, in, 1.0F, count);
  } else {
    Cast(out, in, RoundMode::CAST_RINT, count);
  }
  fence();
}

template <class T>
__aicore__ inline void clear(const LocalTensor<T>& values, uint32_t count) {
  Duplicate(values.template ReinterpretCast<int16_t>(), int16_t{0}, count * sizeof(T) / 2);
  fence();
}

/// For a call that takes a value, or a block, of each of eight rows in a repeat.
__aicore__ inline uint8_t repeats_of_eight(uint32_t rows) {
  return static_cast<uint8_t>(ceil_div(rows, block_floats));
}

__aicore__ inline void multiply(const LocalTensor<float>& out, const LocalTensor<float>& in,
                                float factor, uint32_t count) {
  Muls(out, in, factor, count);
  fence();
}

/// out[i] = i / divisor
__aicore__ inline void make_quotients(const LocalTensor<int32_t>& out, uint32_t divisor,
                                      uint32_t count) {
  const LocalTensor<float> quotients = out.ReinterpretCast<float>();
  CreateVecIndex(quotients, 0.5F, count);  // The half keeps rounding errors off the integers.
  fence();
  multiply(quotients, quotients, 1.0F / static_cast<float>(static_cast<int32_t>(divisor)), count);
  Cast(out, quotients, RoundMode::CAST_FLOOR, count);
  fence();
}

/// Covers `rows` x `columns` elements with calls of the mask-and-repeat form. Their repeats run
/// down the rows or along them, whichever takes fewer calls.
template <class T>
class Strips {
 public:
  /// An operand. A step of 0 broadcasts the first block of each row along it.
  struct View {
    LocalTensor<T> values;
    uint32_t pitch;
    uint32_t step;
  };

  /// `pitch` is the largest of the operands'. A repeat stride has 8 bits.
  __aicore__ Strips(uint32_t rows, uint32_t columns, uint32_t pitch)
      : rows_(rows),
        columns_(columns),
        down_(pitch / per_block <= 255 && ceil_div(columns, lanes) <= rows) {}

  __aicore__ bool next() {
    if (down_) {
      row_ += repeats_;
      if (row_ == rows_) {
        row_ = 0;
        column_ += mask_;
      }
    } else {
      column_ += repeats_ * mask_;
      if (column_ == columns_) {
        column_ = 0;
        ++row_;
      }
    }
    if (row_ == rows_ || column_ == columns_) return false;
    mask_ = smaller(lanes, columns_ - column_);
    repeats_ = smaller(max_repeats, down_ ? rows_ - row_ : (columns_ - column_) / mask_);
    return true;
  }

  [[nodiscard]] __aicore__ uint64_t mask() const { return mask_; }
  [[nodiscard]] __aicore__ uint8_t repeats() const { return static_cast<uint8_t>(repeats_); }

  /// `shrink` is for an operand that has one element for every so many of the others'.
  [[nodiscard]] __aicore__ LocalTensor<T> start(const View& view, uint32_t shrink = 1) const {
    return view.values[row_ * view.pitch + column_ * view.step / shrink];
  }
  [[nodiscard]] __aicore__ uint8_t stride(const View& view, uint32_t shrink = 1) const {
    return static_cast<uint8_t>((down_ ? view.pitch : lanes * view.step / shrink) / per_block);
  }

 private:
  static constexpr uint32_t per_block = block_bytes / sizeof(T);
  static constexpr uint32_t lanes = 8 * per_block;

  uint32_t rows_;
  uint32_t columns_;
  bool down_;
  uint32_t row_ = 0;
  uint32_t column_ = 0;
  uint32_t mask_ = 0;
  uint32_t repeats_ = 0;
};

}  // namespace fusedops::ascend::FUSEDOPS_ARCH
