#pragma once

// The norm's arithmetic on 2201, on all the rows of a tile at once. No statistic passes through the
// scalar pipe, which would make it wait: Brcb gives each a block, and a stride of 0 broadcasts
// that.

#include "vector.h"
#include "work.h"

namespace fusedops::ascend::arch22 {

template <class W>
__aicore__ inline void widen_and_add(const Floats& out, const LocalTensor<W>& values, float offset,
                                     uint32_t count) {
  const Floats wide = widened(values, out, count);
  if (!is_float<W> && offset == 0) return;
  Adds(out, wide, offset, count);
  fence();
}

/// sum[0] += other[0]
__aicore__ inline void add_one(const Floats& sum, const Floats& other) {
  Add(sum, sum, other, 1);
  fence();
}

template <class T>
class NormEngine {
 public:
  __aicore__ NormEngine(TPipe& pipe, const LayerNormTiling& tiling)
      : tiling_(tiling),
        pitch_(tiling.walk.pitch),
        blocks_at_(round_up(static_cast<uint32_t>(tiling.walk.rows.length(0)), block_floats)),
        own_(scratch<float>(pipe, tiling.work_bytes[norm_input])),
        temporary_(scratch<float>(pipe, tiling.work_bytes[temporary])),
        z_(scratch<float>(pipe, tiling.work_bytes[wide_z])),
        partials_(scratch<float>(pipe, tiling.work_bytes[partial_sums])) {}

  /// u = x, or x * gate(z)
  __aicore__ void take(const Tile& tile, const LocalTensor<T>& x, const LocalTensor<T>& z) {
    rows_ = tile.rows;
    columns_ = tile.columns;
    count_ = tiling_.walk.span(tile);
    is_centered_ = false;
    u_ = widened(x, own_, count_);
    if (tiling_.gate_first == GateKind::none) return;
    apply_gate(own_, u_, z, tiling_.gate_first);
    u_ = own_;
  }

  __aicore__ void sum(const Floats& sums) const { sum_rows(sums, u_); }

  __aicore__ void sum_squares(const Floats& sums, const Floats& mean) {
    center(mean);
    Mul(temporary_, u_, u_, count_);
    fence();
    sum_rows(sums, temporary_);
  }

  __aicore__ void finish_mean(const Floats& mean, const Floats& sums) const {
    const float inverse = 1.0F / tiling_.width;
    Muls(mean, sums, inverse, rows_);
    fence();
    if (const int64_t width = tiling_.walk.columns.extent; (width & (width - 1)) != 0) {
      // The product can be 1 ULP off, and so can Div. An estimate of 8 bits leaves an exact
      // remainder, whose own error is then too small to matter.
      keep_eight_bits(mean);
      Axpy(sums, mean, -tiling_.width, rows_);
      fence();
      Axpy(mean, sums, inverse, rows_);
      fence();
    }
    fill_blocks(mean);
  }

  /// By Sqrt and Div, since Rsqrt has only 8 good bits.
  __aicore__ void finish_rstd(const Floats& rstd, const Floats& sums) const {
    Muls(sums, sums, tiling_.variance_factor, rows_);
    Duplicate(rstd, tiling_.rstd_scale, rows_);
    fence();
    Adds(sums, sums, tiling_.eps, rows_);
    fence();
    Sqrt(sums, sums, rows_);
    fence();
    Div(rstd, rstd, sums, rows_);
    fence();
    fill_blocks(rstd);
  }

  /// y = ((u - mean) * rstd * weight + bias) * gate(z)
  __aicore__ void write(const LocalTensor<T>& y, const Floats& mean, const Floats& rstd,
                        const FloatRows& weight, const FloatRows* bias, const LocalTensor<T>& z) {
    center(mean);
    const Floats result = result_for(y, own_);
    combine<Operation::mul>(result, u_, per_row(rstd));
    combine<Operation::mul>(result, result, {weight.values, weight.pitch, 1});
    if (bias != nullptr) combine<Operation::add>(result, result, {bias->values, bias->pitch, 1});
    if (tiling_.gate_last != GateKind::none) apply_gate(result, result, z, tiling_.gate_last);
    narrow(y, result, count_);
  }

 private:
  using View = Strips<float>::View;
  enum class Operation : uint8_t { add, sub, mul };

  /// It also makes them finite, so that an infinite sum leaves an infinite remainder.
  __aicore__ void keep_eight_bits(const Floats& values) const {
    const LocalTensor<uint32_t> bits = values.ReinterpretCast<uint32_t>();
    Mins(values, values, 0x1p64F, rows_);
    fence();
    Maxs(values, values, -0x1p64F, rows_);
    fence();
    ShiftRight(bits, bits, 16U, rows_);
    fence();
    ShiftLeft(bits, bits, 16U, rows_);
    fence();
  }

  /// A statistic's tensor has a value for each row, and after those a block of it for each row.
  __aicore__ void fill_blocks(const Floats& statistic) const {
    Brcb(statistic[blocks_at_], statistic, static_cast<uint8_t>(ceil_div(rows_, block_floats)),
         BrcbRepeatParams(1, 8));
    fence();
  }
  [[nodiscard]] __aicore__ View per_row(const Floats& statistic) const {
    return {statistic[blocks_at_], block_floats, 0};
  }

  __aicore__ void center(const Floats& mean) {
    if (!tiling_.has_mean || is_centered_) return;
    combine<Operation::sub>(own_, u_, per_row(mean));
    u_ = own_;
    is_centered_ = true;
  }

  __aicore__ void apply_gate(const Floats& out, const Floats& in, const LocalTensor<T>& z,
                             GateKind gate) const {
    const Floats wide = widened(z, z_, count_);
    if (gate == GateKind::silu) {
      silu(temporary_, wide, count_);
      Mul(out, in, temporary_, count_);
    } else {
      sigmoid_divisor(temporary_, wide, count_);
      Div(out, in, temporary_, count_);
    }
    fence();
  }

  template <Operation operation>
  __aicore__ void combine(const Floats& result, const Floats& left, const View& right) const {
    const View out{result, pitch_, 1};
    const View in{left, pitch_, 1};
    for (Strips<float> s(rows_, columns_, pitch_); s.next();) {
      const BinaryRepeatParams strides(1, 1, static_cast<uint8_t>(right.step), s.stride(out),
                                       s.stride(in), s.stride(right));
      if constexpr (operation == Operation::add) {
        Add(s.start(out), s.start(in), s.start(right), s.mask(), s.repeats(), strides);
      } else if constexpr (operation == Operation::sub) {
        Sub(s.start(out), s.start(in), s.start(right), s.mask(), s.repeats(), strides);
      } else {
        Mul(s.start(out), s.start(in), s.start(right), s.mask(), s.repeats(), strides);
      }
    }
    fence();
  }

  /// A tree whose shape depends only on the width. It is all block sums, which take a cycle for
  /// each repeat where a whole repeat's sum takes seven. `temporary_` is lost.
  __aicore__ void sum_rows(const Floats& sums, const Floats& values) const {
    View in{values, pitch_, 1};
    uint32_t columns = columns_;
    for (bool to_partials = true; columns > block_floats; to_partials = !to_partials) {
      const uint32_t fewer = ceil_div(columns, block_floats);
      const View out{to_partials ? partials_ : temporary_, round_up(fewer, block_floats), 1};
      // Rows of whole repeats, with no gaps, are one long row.
      const uint32_t joined = columns == in.pitch && columns % float_lanes == 0 ? rows_ : 1;
      for (Strips<float> s(rows_ / joined, columns * joined, in.pitch * joined); s.next();) {
        BlockReduceSum(s.start(out, block_floats), s.start(in), s.repeats(),
                       static_cast<int32_t>(s.mask()), s.stride(out, block_floats), 1,
                       s.stride(in));
      }
      fence();
      in = out;
      columns = fewer;
    }
    // Each row is now part of one block, and a repeat takes eight rows.
    const uint64_t lanes = 0x0101010101010101ULL * ((1U << columns) - 1);
    const uint32_t whole = rows_ / block_floats;
    const uint32_t rest = rows_ % block_floats;
    if (whole != 0) sum_blocks(sums, in, 0, whole, lanes);
    if (rest != 0) {
      sum_blocks(sums, in, whole * block_floats, 1, lanes >> (64 - rest * block_floats));
    }
    fence();
  }

  __aicore__ static void sum_blocks(const Floats& sums, const View& in, uint32_t row,
                                    uint32_t repeats, uint64_t lanes) {
    const uint64_t mask[2] = {lanes, 0};  // NOLINT(modernize-avoid-c-arrays)
    const auto blocks = static_cast<int32_t>(in.pitch / block_floats);
    BlockReduceSum(sums[row], in.values[row * in.pitch], static_cast<int32_t>(repeats), mask, 1,
                   blocks, 8 * blocks);
  }

  const LayerNormTiling& tiling_;
  uint32_t pitch_;
  uint32_t blocks_at_;
  Floats own_;
  Floats temporary_;
  Floats z_;
  Floats partials_;

  Floats u_;  // In `own_`, or still x's own tensor.
  uint32_t rows_ = 0;
  uint32_t columns_ = 0;
  uint32_t count_ = 0;
  bool is_centered_ = false;
};

}  // namespace fusedops::ascend::arch22
