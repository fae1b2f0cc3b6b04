#pragma once

// The arithmetic of quantising on 2201, which has only int8.

#include "arch22.h"

namespace fusedops::ascend::arch22 {

/// y = silu(z) * x. Each input is given back once it is widened.
template <class T>
__aicore__ inline void gate_rows(const Floats& y, Input<T>& x, Input<T>& z, const Tile& tile,
                                 uint32_t count, const Floats& work) {
  z.load(tile);
  const Floats wide_z = widened(z.values(), work, count);
  if (copies_inputs<T>) z.finish_tile();
  silu(y, wide_z, count);
  x.load(tile);
  const Floats wide_x = widened(x.values(), work, count);
  if (copies_inputs<T>) x.finish_tile();
  multiply(y, y, wide_x, count);
}

class QuantEngine {
 public:
  /// `work` holds half of a tile's floats, at least.
  __aicore__ QuantEngine(TPipe& pipe, const LayerNormTiling& tiling, const Floats& work)
      : pitch_(tiling.walk.pitch),
        room_(round_up(static_cast<uint32_t>(tiling.walk.rows.length(0)), block_floats)),
        work_(work),
        peaks_(scratch<float>(pipe, tiling.peak_bytes)),
        factors_(peaks_[room_]),
        tops_(peaks_[2 * room_]),
        measured_(pipe) {
    if (tiling.walk.rows.length(0) <= few_rows) return;
    Duplicate(tops_, int8_top, room_);
    fence();
  }

  /// Scratch of a block for each row, which is free until `finish`.
  [[nodiscard]] __aicore__ Floats blocks() const { return peaks_[3 * room_]; }

  __aicore__ void smooth(const Floats& y, const Tile& tile, const FloatRows& factors) const {
    by_column<Operation::mul>(y, shaped(y, tile), factors);
  }

  /// Finds each row's greatest size so far. Abs would need room for a whole tile, so it waits until
  /// each block is down to its two extremes.
  __aicore__ void measure(const Floats& y, const Tile& tile) const {
    const Floats lows = work_[least_values_at(tile.rows, tile.columns)];
    Matrix sizes = reduce_blocks<Reduction::max>(work_, shaped(y, tile));
    reduce_blocks<Reduction::min>(lows, shaped(y, tile));
    fence();
    Abs(lows, lows, sizes.span());
    fence();
    Max(work_, work_, lows, sizes.span());
    fence();
    for (bool to_lows = true; sizes.columns > float_lanes; to_lows = !to_lows) {
      sizes = reduce_blocks<Reduction::max>(to_lows ? lows : work_, sizes);
      fence();
    }
    WholeReduceMax(tile.column == 0 ? peaks_ : factors_, sizes.values,
                   static_cast<int32_t>(sizes.columns), static_cast<int32_t>(tile.rows), 1, 1,
                   blocks_in(sizes.pitch), ReduceOrder::ORDER_ONLY_VALUE);
    fence();
    if (tile.column == 0) return;
    Max(peaks_, peaks_, factors_, tile.rows);
    fence();
  }

  /// Gives each row's scale, and readies its reciprocal for `write`.
  __aicore__ void finish(const Floats& scales, uint32_t rows) {
    constexpr float least_peak = least_scale * int8_top;
    if (rows <= few_rows) measured_.set();
    multiply(scales, peaks_, 0.0F, rows);  // An infinity becomes a NaN.
    Axpy(scales, peaks_, 1 / int8_top, rows);
    fence();
    if (rows <= few_rows) {
      measured_.wait();
      for (uint32_t row = 0; row < rows; ++row) {
        const float peak = peaks_.GetValue(row);
        few_factors_[row] = int8_top / (peak < least_peak ? least_peak : peak);
      }
      return;
    }
    Maxs(factors_, peaks_, least_peak, rows);
    fence();
    Div(factors_, tops_, factors_, rows);
    fence();
  }

  /// It overwrites y. There is no cast from float to int8, and a first rounding to odd leaves the
  /// second as if it were the only one.
  __aicore__ void write(Output<int8_t>& q, const Floats& y, const Tile& tile) const {
    const Matrix rows = shaped(y, tile);
    if (tile.rows <= few_rows) {
      for (uint32_t row = 0; row < tile.rows; ++row) {
        Muls(y[row * pitch_], y[row * pitch_], few_factors_[row], tile.columns);
      }
      fence();
    } else {
      RowBroadcast<float>::by_blocks<Operation::mul>(y, rows, factors_, blocks());
    }
    const LocalTensor<half> halves = work_.ReinterpretCast<half>();
    Cast(halves, y, RoundMode::CAST_ODD, rows.span());
    fence();
    Cast(q.tensor(), halves, RoundMode::CAST_RINT, rows.span());
    fence();
  }

  __aicore__ void release() const { measured_.release(); }

 private:
  [[nodiscard]] __aicore__ Matrix shaped(const Floats& values, const Tile& tile) const {
    return {values, tile.rows, tile.columns, pitch_};
  }

  uint32_t pitch_;
  uint32_t room_;  // For a value of each row.
  Floats work_;
  Floats peaks_;
  Floats factors_;
  Floats tops_;
  VectorSignal measured_;
  float few_factors_[few_rows]{};  // NOLINT(modernize-avoid-c-arrays)
};

}  // namespace fusedops::ascend::arch22
