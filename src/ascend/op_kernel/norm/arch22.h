#pragma once

// The norm's arithmetic on 2201, on all the rows of a tile at once. A tile has about twenty calls,
// so the fewer bytes of UB an element takes, the less their starts cost. It has two float buffers,
// and borrows y for a third.

#include "../common/streams.h"
#include "arch22_broadcasts.h"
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

/// A strided copy out must start each value on a block.
__aicore__ inline void arrange(const Floats& statistic, const OutputPlan& plan, uint32_t rows) {
  if (plan.start != 0) fill_blocks(statistic[plan.start], statistic, rows);
}

template <class T>
class NormEngine {
 public:
  __aicore__ NormEngine(TPipe& pipe, const LayerNormTiling& tiling, const Floats& first_work)
      : tiling_(tiling),
        folds_(folds_squares(tiling, sizeof(T))),
        spare_(first_work),
        result_(scratch<float>(pipe, tiling.work_bytes[norm_result])),
        partials_(scratch<float>(pipe, tiling.work_bytes[partial_sums])),
        root_widths_(scratch<float>(pipe, tiling.work_bytes[roots])),
        roots_(root_widths_[tiling.work_bytes[roots] / sizeof(float) / 2]),
        input_(folds_ ? result_ : spare_),
        other_(folds_ ? spare_ : result_),
        sums_(tiling.walk, other_, partials_, folds_),
        rows_(pipe, tiling, partials_) {
    // After a tile's last row, the roots then have values that are in range.
    Duplicate(root_widths_, tiling.root_width, tiling.work_bytes[roots] / sizeof(float));
    fence();
  }

  /// For a gate that comes first, before `take`.
  __aicore__ void take_gate(const Tile& tile, Input<T>& z) {
    u_ = {input_, tile.rows, tile.columns, tiling_.walk.pitch};
    find_gate(input_, take_widened(z, other_), tiling_.gate_first);
  }

  /// sum = x + residual, before `take`.
  __aicore__ void add(const LocalTensor<T>& sum, const LocalTensor<T>& x,
                      const LocalTensor<T>& residual, uint32_t count) const {
    if constexpr (IsSameType<T, bfloat16_t>::value) {  // 2201 has no Add for it.
      widen(input_, x, count);
      const uint32_t some = folds_ ? count / 2 : count;
      for (uint32_t at = 0; at < count; at += some) {
        Add(input_[at], input_[at], widened(residual[at], other_, some), some);
        fence();
      }
      round_to(sum, input_, count);
    } else {
      Add(sum, x, residual, count);
      fence();
    }
  }

  /// u = x, or x * gate(z), times the scale
  __aicore__ void take(const Tile& tile, const LocalTensor<T>& x, const Scale& scale) {
    const GateKind gate = tiling_.gate_first;
    u_ = {input_, tile.rows, tile.columns, tiling_.walk.pitch};
    is_centered_ = false;
    if (scale.shift != 0 && gate == GateKind::silu) return apply_scaled_silu(x, scale);
    if (gate == GateKind::none) {
      u_.values = widened(x, input_, count());
    } else {
      apply_gate(input_, widened(x, other_, count()), input_, gate);
    }
    if (scale.shift == 0) return;
    multiply(input_, u_.values, scale.first, count());
    multiply(input_, input_, scale.second, count());
    multiply(input_, input_, scale.outer, count());
    u_.values = input_;
  }

  __aicore__ void sum(const Floats& sums) const { sums_.of(sums, u_); }

  __aicore__ void sum_squares(const Floats& sums, const Floats& mean) {
    center(mean);
    sums_.of_squares(sums, u_);
  }

  /// total[0] = the sum of the squares of a whole tile. It needs room for a sum of each row.
  __aicore__ void sum_all_squares(const Floats& total, const Floats& values, const Tile& tile,
                                  const Floats& row_sums) const {
    sums_.of_squares(tile.rows == 1 ? total : row_sums,
                     {values, tile.rows, tile.columns, tiling_.walk.pitch});
    if (tile.rows > 1) sums_.of(total, {row_sums, 1, tile.rows, 0});
  }

  __aicore__ void finish_mean(const Floats& mean, const Floats& sums) const {
    const float inverse = 1.0F / tiling_.width;
    multiply(mean, sums, inverse, u_.rows);
    if (const int64_t width = tiling_.walk.columns.extent; (width & (width - 1)) != 0) {
      // The product can be 1 ULP off, and so can Div. An estimate of 8 bits leaves an exact
      // remainder, whose own error is then too small to matter.
      keep_eight_bits(mean);
      Axpy(sums, mean, -tiling_.width, u_.rows);
      fence();
      Axpy(mean, sums, inverse, u_.rows);
      fence();
    }
  }

  /// By Sqrt and Div, since Rsqrt has only 8 good bits. `check` gets values for `is_in_range`: the
  /// roots of a few rows, or the sum and the least of every 64.
  __aicore__ void finish_rstd(const Floats& rstd, const Floats& sums, float eps,
                              const Floats& check) const {
    const Floats& roots = u_.rows <= few_rows ? check : roots_;
    Adds(sums, sums, eps, u_.rows);
    fence();
    Sqrt(roots, sums, u_.rows);
    fence();
    Div(rstd, root_widths_, roots, u_.rows);
    if (u_.rows > few_rows) {
      const auto lanes = static_cast<int32_t>(smaller(u_.rows, float_lanes));
      const auto repeats = static_cast<int32_t>(checked_values());
      WholeReduceSum(check, roots, lanes, repeats, 1, 1, 8);
      if (has_tiny_eps()) {
        WholeReduceMin(check[least_at], roots, lanes, repeats, 1, 1, 8,
                       ReduceOrder::ORDER_ONLY_VALUE);
      }
    }
    fence();
  }

  /// On the scalar pipe. A sum bounds each of its roots, and keeps a NaN.
  [[nodiscard]] __aicore__ bool is_in_range(const Floats& check) const {
    for (uint32_t i = 0; i < checked_values(); ++i) {
      const float most = check.GetValue(i);
      if (!(most * most < most_squares / 2)) return false;
      if (!has_tiny_eps()) continue;
      const float least = u_.rows <= few_rows ? most : check.GetValue(least_at + i);
      if (!(least * least > 2 * tiling_.least_squares)) return false;
    }
    return true;
  }

  /// For a tile of one row.
  __aicore__ static void set(const Floats& statistic, float value) {
    Duplicate(statistic, value, 1);
    fence();
  }

  /// y = ((u - mean) * rstd * weight + bias) * gate(z). It takes y from `out` as late as it can,
  /// since the last one may still be on its way.
  template <bool has_options>
  __aicore__ void write(Output<T>& out, const Floats& mean, const Floats& rstd,
                        const FloatRows& weight, const FloatRows* bias, Input<T>& z,
                        bool is_guarded) {
    const GateKind gate = tiling_.gate_last;
    const bool waits = rows_.waits_for_scalars(u_);
    Floats wide_z;
    center(mean);
    if (waits) {
      rows_.announce_scalars();
      if (gate != GateKind::none) wide_z = take_widened(z, borrow(out));
    }
    multiply_rows(rstd, waits || rows_.has_pairs() ? Floats() : borrow(out));
    const bool lacks_z = gate != GateKind::none && !waits;
    if (is_guarded) {
      if (lacks_z) wide_z = take_widened(z, borrow(out));
      return write_guarded(out.tensor(), weight, bias, wide_z);
    }

    const bool moves = !is_float<T> && !folds_ && goes_down(shaped(result_), weight);
    const Floats& own = moves ? spare_ : result_;
    const Floats result = is_float<T> ? borrow(out) : own;
    by_column<Operation::mul>(result, shaped(result_), weight);
    if (bias != nullptr) by_column<Operation::add>(result, shaped(result), *bias);
    if (gate != GateKind::none) {
      if (lacks_z) wide_z = take_widened(z, borrow(out));
      const Floats& factor = moves ? result_ : spare_;
      find_gate(factor, wide_z, gate);
      apply_gate(result, result, factor, gate);
    }
    narrow(out.tensor(), result, count());
  }

  /// y = u * rstd * weight, as floats that stay in the engine. The first work buffer is then free.
  /// `blocks` is scratch of a block for each row.
  [[nodiscard]] __aicore__ Floats write_floats(const Floats& rstd, const FloatRows& weight,
                                               bool is_guarded, const Floats& blocks) const {
    if (rows_.waits_for_scalars(u_)) rows_.announce_scalars();
    multiply_rows(rstd, blocks);
    if (is_guarded) {
      write_guarded(result_, weight, nullptr, Floats());
    } else {
      by_column<Operation::mul>(result_, shaped(result_), weight);
    }
    return result_;
  }

  __aicore__ void release() const { rows_.release(); }

 private:
  /// Where the least roots are in a check.
  static constexpr uint32_t least_at = 32;

  [[nodiscard]] __aicore__ uint32_t count() const { return u_.span(); }
  [[nodiscard]] __aicore__ Matrix shaped(const Floats& values) const {
    return {values, u_.rows, u_.columns, u_.pitch};
  }
  [[nodiscard]] __aicore__ bool has_tiny_eps() const { return tiling_.eps < tiling_.least_squares; }
  [[nodiscard]] __aicore__ uint32_t checked_values() const {
    return u_.rows <= few_rows ? u_.rows : ceil_div(u_.rows, float_lanes);
  }

  __aicore__ static Floats borrow(Output<T>& out) {
    return out.tensor().template ReinterpretCast<float>();
  }

  /// result_ = u * rstd. Scalars must have been announced, and only the third way needs `blocks`.
  __aicore__ void multiply_rows(const Floats& rstd, const Floats& blocks) const {
    if (rows_.waits_for_scalars(u_)) {
      rows_.template by_scalars<Operation::mul>(result_, u_, rstd);
    } else if (rows_.has_pairs()) {
      rows_.template by_pairs<Operation::mul>(result_, u_, rstd, other_, spare_);
    } else {
      rows_.template by_blocks<Operation::mul>(result_, u_, rstd, blocks);
    }
  }

  /// The weights or biases for the tile's elements from `at` on, within their row.
  [[nodiscard]] __aicore__ FloatRows part_of(const FloatRows& all, uint32_t at) const {
    return {all.values[at / u_.columns * all.pitch + at % u_.columns], 0, 1};
  }

  /// A 16-bit tile is given back at once, so that the next can be on its way.
  __aicore__ Floats take_widened(Input<T>& input, const Floats& wide) const {
    const Floats values = widened(input.values(), wide, count());
    if (copies_inputs<T>) input.finish_tile();
    return values;
  }

  /// u = x * silu * scale, as `Scale` describes, with the silu in `input_`.
  __aicore__ void apply_scaled_silu(const LocalTensor<T>& x, const Scale& scale) const {
    const Floats wide = widened(x, other_, count());
    for (uint32_t at = 0; at < count(); at += pair_floats) {  // The partial sums have so much room.
      const uint32_t some = smaller(pair_floats, count() - at);
      Mins(partials_, input_[at], 1.0F, some);
      fence();
      Mul(other_[at], wide[at], partials_, some);
      fence();
    }
    Maxs(input_, input_, 1.0F, count());
    multiply(other_, other_, scale.first, count());
    multiply(other_, other_, scale.second, count());
    multiply(input_, input_, scale.outer, count());
    apply_gate(input_, other_, input_, GateKind::silu);
  }

  /// The rest of `write`, from the normalised values in `result_`.
  template <class Y>
  __aicore__ void write_guarded(const LocalTensor<Y>& y, const FloatRows& weight,
                                const FloatRows* bias, const Floats& wide_z) const {
    const bool is_gated = tiling_.gate_last != GateKind::none;
    if (is_gated) find_gate(spare_, wide_z, tiling_.gate_last);
    const Floats factor = is_gated ? y.template ReinterpretCast<float>() : spare_;
    const Floats result = result_for(y, result_);
    if (!folds_) {
      weigh_guarded(result, shaped(result_), factor, weight, bias);
      return narrow(y, result, count());
    }
    const uint32_t half = u_.columns / 2;  // The factors have no more room.
    for (uint32_t at = 0; at < count(); at += half) {
      const FloatRows some_bias = bias != nullptr ? part_of(*bias, at) : FloatRows();
      weigh_guarded(result[at], {result_[at], 1, half, half}, factor, part_of(weight, at),
                    bias != nullptr ? &some_bias : nullptr);
    }
    narrow(y, result, count());
  }

  /// out = (normal * weight + bias) * gate, with headroom for each large product. The factors come
  /// from clamps, since the tensor-tensor Select is reported unreliable.
  __aicore__ void weigh_guarded(const Floats& out, const Matrix& normal, const Floats& factor,
                                const FloatRows& weight, const FloatRows* bias) const {
    const Floats& values = normal.values;
    const uint32_t count = normal.span();
    multiply(values, values, 1 / tiling_.weight_factor, count);

    by_column<Operation::mul>(factor, normal, weight);
    Abs(factor, factor, count);
    fence();
    clamp_line(factor, -1, large_product, 1 / headroom, 1, count);  // 1 / headroom if large, else 1
    Mul(values, values, factor, count);
    fence();
    by_column<Operation::mul>(values, normal, weight);
    if (bias != nullptr) {
      by_column<Operation::add_product>(values, {factor, normal.rows, normal.columns, normal.pitch},
                                        *bias);
    }
    if (tiling_.gate_last != GateKind::none) apply_gate(values, values, spare_, tiling_.gate_last);

    clamp_line(factor, -headroom, headroom, 1, headroom, count);  // Its reciprocal.
    Mul(out, values, factor, count);
    fence();
  }

  /// values = clamp(values * slope + intercept, least, most)
  __aicore__ static void clamp_line(const Floats& values, float slope, float intercept, float least,
                                    float most, uint32_t count) {
    multiply(values, values, slope, count);
    Adds(values, values, intercept, count);
    fence();
    clamp(values, least, most, count);
  }

  /// It also makes them finite, so that an infinite sum leaves an infinite remainder.
  __aicore__ void keep_eight_bits(const Floats& values) const {
    const LocalTensor<uint32_t> bits = values.ReinterpretCast<uint32_t>();
    const float most = 0x1p127F / tiling_.width;
    clamp(values, -most, most, u_.rows);
    ShiftRight(bits, bits, 16U, u_.rows);
    fence();
    ShiftLeft(bits, bits, 16U, u_.rows);
    fence();
  }

  __aicore__ void center(const Floats& mean) {
    if (!tiling_.has_mean || is_centered_) return;
    if (rows_.waits_for_scalars(u_)) {
      rows_.announce_scalars();
      rows_.template by_scalars<Operation::sub>(input_, u_, mean);
    } else if (rows_.has_pairs()) {
      rows_.template by_pairs<Operation::sub>(input_, u_, mean, other_, other_);
    } else {
      rows_.template by_blocks<Operation::sub>(input_, u_, mean, other_);
    }
    u_.values = input_;
    is_centered_ = true;
  }

  /// factor = silu, or the divisor of sigmoid
  __aicore__ void find_gate(const Floats& factor, const Floats& z, GateKind gate) const {
    if (gate == GateKind::silu) {
      silu(factor, z, count());
    } else {
      sigmoid_divisor(factor, z, count());
    }
  }

  __aicore__ void apply_gate(const Floats& out, const Floats& in, const Floats& factor,
                             GateKind gate) const {
    if (gate == GateKind::silu) {
      Mul(out, in, factor, count());
    } else {
      Div(out, in, factor, count());
    }
    fence();
  }

  const LayerNormTiling& tiling_;
  bool folds_;
  Floats spare_;
  Floats result_;  // It alone lies on the other half of the banks.
  Floats partials_;
  Floats root_widths_;
  Floats roots_;
  Floats input_;  // Those two again: the one that takes u, and the other.
  Floats other_;
  RowSums sums_;
  RowBroadcast<T> rows_;

  Matrix u_{};  // In `input_`, or still x's own tensor.
  bool is_centered_ = false;
};

}  // namespace fusedops::ascend::arch22
