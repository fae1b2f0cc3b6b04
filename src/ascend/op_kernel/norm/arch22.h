#pragma once

// The norm's arithmetic on 2201, on all the rows of a tile at once. No call waits for the scalar
// pipe to pass it a statistic: Brcb gives each a block, and a stride of 0 broadcasts that.

#include "../arch22/vector.h"
#include "../arch22/work.h"
#include "scale.h"

namespace fusedops::ascend::arch22 {

/// out = values * factor + offset
template <class W>
__aicore__ inline void widen_and_add(const Floats& out, const LocalTensor<W>& values, float factor,
                                     float offset, uint32_t count) {
  const Floats wide = widened(values, out, count);
  if (!is_float<W> && offset == 0) return;
  if (factor != 1) multiply(out, wide, factor, count);
  Adds(out, factor != 1 ? out : wide, offset, count);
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
        partials_(scratch<float>(pipe, tiling.work_bytes[partial_sums])),
        root_widths_(scratch<float>(pipe, tiling.work_bytes[root_widths])) {
    Duplicate(root_widths_, tiling.root_width, blocks_at_);
    fence();
  }

  /// u = x, or x * gate(z), times the scale
  __aicore__ void take(const Tile& tile, const LocalTensor<T>& x, const LocalTensor<T>& z,
                       const Scale& scale) {
    rows_ = tile.rows;
    columns_ = tile.columns;
    count_ = tiling_.walk.span(tile);
    is_centered_ = false;
    u_ = widened(x, own_, count_);
    if (tiling_.gate_first != GateKind::none) {
      find_gate(z, tiling_.gate_first);
      if (scale.shift != 0 && tiling_.gate_first == GateKind::silu) return apply_silu(scale);
      apply_gate(own_, u_, tiling_.gate_first);
      u_ = own_;
    }
    if (scale.shift == 0) return;
    multiply(own_, u_, scale.first, count_);
    multiply(own_, own_, scale.second, count_);
    multiply(own_, own_, scale.outer, count_);
    u_ = own_;
  }

  __aicore__ void sum(const Floats& sums) const { sum_rows(sums, u_, rows_, columns_); }

  __aicore__ void sum_squares(const Floats& sums, const Floats& mean) {
    center(mean);
    Mul(temporary_, u_, u_, count_);
    fence();
    sum_rows(sums, temporary_, rows_, columns_);
  }

  /// total[0] = the sum of the squares of a whole tile. It needs room for a sum of each row.
  __aicore__ void sum_all_squares(const Floats& total, const Floats& values, const Tile& tile,
                                  const Floats& row_sums) const {
    Mul(temporary_, values, values, tiling_.walk.span(tile));
    fence();
    sum_rows(tile.rows == 1 ? total : row_sums, temporary_, tile.rows, tile.columns);
    if (tile.rows > 1) sum_rows(total, row_sums, 1, tile.rows);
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

  /// By Sqrt and Div, since Rsqrt has only 8 good bits. `check` gets two blocks for `is_in_range`.
  __aicore__ void finish_rstd(const Floats& rstd, const Floats& sums, float eps,
                              const Floats& check) const {
    Adds(sums, sums, eps, rows_);
    fence();
    Sqrt(sums, sums, rows_);
    fence();
    Div(rstd, root_widths_, sums, rows_);
    fence();
    fill_blocks(rstd);
    sum_rows(check, sums, 1, rows_);
    if (has_tiny_eps()) sum_rows(check[block_floats], rstd, 1, rows_);
  }

  /// On the scalar pipe. The totals over the rows bound each row's root and rstd, and keep a NaN.
  [[nodiscard]] __aicore__ bool is_in_range(const Floats& check) const {
    const float roots = check.GetValue(0);
    if (!(roots * roots < most_squares / 2)) return false;
    if (!has_tiny_eps()) return true;
    const float rstds = check.GetValue(block_floats);
    return rstds * rstds * tiling_.least_squares < tiling_.width / 2;
  }

  /// For a tile of one row.
  __aicore__ void set(const Floats& statistic, float value) const {
    Duplicate(statistic, value, blocks_at_ + block_floats);
    fence();
  }

  /// y = ((u - mean) * rstd * weight + bias) * gate(z)
  __aicore__ void write(const LocalTensor<T>& y, const Floats& mean, const Floats& rstd,
                        const FloatRows& weight, const FloatRows* bias, const LocalTensor<T>& z,
                        bool is_guarded) {
    center(mean);
    if (is_guarded) return write_guarded(y, rstd, weight, bias, z);
    const Floats result = result_for(y, own_);
    combine<Operation::mul>(result, u_, per_row(rstd));
    combine<Operation::mul>(result, result, {weight.values, weight.pitch, 1});
    if (bias != nullptr) combine<Operation::add>(result, result, {bias->values, bias->pitch, 1});
    if (tiling_.gate_last != GateKind::none) {
      find_gate(z, tiling_.gate_last);
      apply_gate(result, result, tiling_.gate_last);
    }
    narrow(y, result, count_);
  }

 private:
  using View = Strips<float>::View;
  enum class Operation : uint8_t { add, sub, mul, add_product };

  [[nodiscard]] __aicore__ bool has_tiny_eps() const { return tiling_.eps < tiling_.least_squares; }

  /// own = u * silu * scale, as `Scale` describes, with the silu in `temporary_`.
  __aicore__ void apply_silu(const Scale& scale) {
    const Floats below_one = is_float<T> ? own_ : z_;
    Mins(below_one, temporary_, 1.0F, count_);
    fence();
    Mul(own_, u_, below_one, count_);
    Maxs(temporary_, temporary_, 1.0F, count_);
    fence();
    multiply(own_, own_, scale.first, count_);
    multiply(own_, own_, scale.second, count_);
    multiply(temporary_, temporary_, scale.outer, count_);
    apply_gate(own_, own_, GateKind::silu);
    u_ = own_;
  }

  /// `write`, with headroom for each large product. The factors come from clamps, since the
  /// tensor-tensor Select is reported unreliable.
  __aicore__ void write_guarded(const LocalTensor<T>& y, const Floats& rstd,
                                const FloatRows& weight, const FloatRows* bias,
                                const LocalTensor<T>& z) const {
    const bool is_gated = tiling_.gate_last != GateKind::none;
    if (is_gated) find_gate(z, tiling_.gate_last);
    const Floats factor = is_gated ? result_for(y, z_) : temporary_;
    const View weights{weight.values, weight.pitch, 1};
    combine<Operation::mul>(own_, u_, per_row(rstd));
    multiply(own_, own_, 1 / tiling_.weight_factor, count_);

    combine<Operation::mul>(factor, own_, weights);
    Abs(factor, factor, count_);
    fence();
    clamp_line(factor, -1, large_product, 1 / headroom, 1);  // 1 / headroom if large, else 1
    Mul(own_, own_, factor, count_);
    fence();
    combine<Operation::mul>(own_, own_, weights);
    if (bias != nullptr) {
      combine<Operation::add_product>(own_, factor, {bias->values, bias->pitch, 1});
    }
    if (is_gated) apply_gate(own_, own_, tiling_.gate_last);

    clamp_line(factor, -headroom, headroom, 1, headroom);  // Its reciprocal.
    const Floats result = result_for(y, own_);
    Mul(result, own_, factor, count_);
    fence();
    narrow(y, result, count_);
  }

  /// values = clamp(values * slope + intercept, least, most)
  __aicore__ void clamp_line(const Floats& values, float slope, float intercept, float least,
                             float most) const {
    multiply(values, values, slope, count_);
    Adds(values, values, intercept, count_);
    fence();
    clamp(values, least, most, count_);
  }

  /// It also makes them finite, so that an infinite sum leaves an infinite remainder.
  __aicore__ void keep_eight_bits(const Floats& values) const {
    const LocalTensor<uint32_t> bits = values.ReinterpretCast<uint32_t>();
    const float most = 0x1p127F / tiling_.width;
    clamp(values, -most, most, rows_);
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

  /// Leaves silu, or the divisor of sigmoid, in `temporary_`. `z_` is then free.
  __aicore__ void find_gate(const LocalTensor<T>& z, GateKind gate) const {
    const Floats wide = widened(z, z_, count_);
    if (gate == GateKind::silu) {
      silu(temporary_, wide, count_);
    } else {
      sigmoid_divisor(temporary_, wide, count_);
    }
  }

  __aicore__ void apply_gate(const Floats& out, const Floats& in, GateKind gate) const {
    if (gate == GateKind::silu) {
      Mul(out, in, temporary_, count_);
    } else {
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
      } else if constexpr (operation == Operation::add_product) {
        MulAddDst(s.start(out), s.start(in), s.start(right), s.mask(), s.repeats(), strides);
      } else {
        Mul(s.start(out), s.start(in), s.start(right), s.mask(), s.repeats(), strides);
      }
    }
    fence();
  }

  /// A tree whose shape depends only on the width. It is all block sums, which take a cycle for
  /// each repeat where a whole repeat's sum takes seven. `temporary_` is lost.
  __aicore__ void sum_rows(const Floats& to, const Floats& from, uint32_t rows,
                           uint32_t columns) const {
    View in{from, rows == 1 ? round_up(columns, block_floats) : pitch_, 1};
    for (bool to_partials = true; columns > block_floats; to_partials = !to_partials) {
      const uint32_t fewer = ceil_div(columns, block_floats);
      const View out{to_partials ? partials_ : temporary_, round_up(fewer, block_floats), 1};
      // Rows of whole repeats, with no gaps, are one long row.
      const uint32_t joined = columns == in.pitch && columns % float_lanes == 0 ? rows : 1;
      for (Strips<float> s(rows / joined, columns * joined, in.pitch * joined); s.next();) {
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
    const uint32_t whole = rows / block_floats;
    const uint32_t rest = rows % block_floats;
    if (whole != 0) sum_blocks(to, in, 0, whole, lanes);
    if (rest != 0) {
      sum_blocks(to, in, whole * block_floats, 1, lanes >> (64 - rest * block_floats));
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
  Floats root_widths_;

  Floats u_;  // In `own_`, or still x's own tensor.
  uint32_t rows_ = 0;
  uint32_t columns_ = 0;
  uint32_t count_ = 0;
  bool is_centered_ = false;
};

}  // namespace fusedops::ascend::arch22
