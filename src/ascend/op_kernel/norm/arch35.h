#pragma once

// The norm on 3510: picks the vector function for each step. Each pass widens x again in registers,
// which costs less than a float copy in UB. Only a gated input is kept, to spare its Exp and Div.

#include "../arch35/work.h"
#include "../common/streams.h"
#include "arch35_functions.h"

namespace fusedops::ascend::arch35 {

/// out = values * factor + offset
template <class W>
__aicore__ inline void widen_and_add(const LocalTensor<float>& out, const LocalTensor<W>& values,
                                     float factor, float offset, uint32_t count) {
  asc_vf_call<offset_function<W>>(address_of(out), address_of(values), factor, offset, count,
                                  registers_for(count));
}

__aicore__ inline void add_one(const LocalTensor<float>& sum, const LocalTensor<float>& other) {
  asc_vf_call<add_one_function>(address_of(sum), address_of(other));
}

/// A copy out takes a statistic as it is.
__aicore__ inline void arrange(const LocalTensor<float>& /*statistic*/, const OutputPlan& /*plan*/,
                               uint32_t /*rows*/) {}

template <class T>
class NormEngine {
  using Statistic = LocalTensor<float>;

 public:
  __aicore__ NormEngine(TPipe& /*pipe*/, const LayerNormTiling& tiling,
                        const LocalTensor<float>& first_work)
      : tiling_(tiling), gated_(first_work) {}

  /// For a gate that comes first, before `take`.
  __aicore__ void take_gate(const Tile& /*tile*/, const Input<T>& z) {
    z_ = address_of(z.values());
  }

  /// sum = x + residual, before `take`. The sum of two 16-bit values rounds as it would by float.
  __aicore__ static void add(const LocalTensor<T>& sum, const LocalTensor<T>& x,
                             const LocalTensor<T>& residual, uint32_t count) {
    Add(sum, x, residual, count);
  }

  /// u = x, or x * gate(z), times the scale
  __aicore__ void take(const Tile& tile, const LocalTensor<T>& x, const Scale& scale) {
    rows_ = static_cast<uint16_t>(tile.rows);
    columns_ = tile.columns;
    x_ = address_of(x);
    scale_ = scale;
    if (tiling_.gate_first == GateKind::none) return;
    scale.shift == 0 ? apply_gate<false>(tile) : apply_gate<true>(tile);
    scale_ = Scale();  // The gated input has it.
  }

  __aicore__ void sum(const Statistic& sums) const { sum_rows<Term::value>(sums, nullptr); }

  __aicore__ void sum_squares(const Statistic& sums, const Statistic& mean) const {
    if (tiling_.has_mean) {
      sum_rows<Term::centered_square>(sums, address_of(mean));
    } else {
      sum_rows<Term::square>(sums, nullptr);
    }
  }

  __aicore__ void finish_mean(const Statistic& mean, const Statistic& sums) const {
    asc_vf_call<mean_function>(address_of(mean), address_of(sums), tiling_.width, uint32_t{rows_},
                               registers_for(rows_));
  }

  /// total[0] = the sum of the squares of a whole tile. It needs room for a sum of each row.
  __aicore__ void sum_all_squares(const Statistic& total, const LocalTensor<float>& values,
                                  const Tile& tile, const Statistic& row_sums) const {
    sum_from<Term::square, false>(tile.rows == 1 ? total : row_sums, address_of(values), nullptr,
                                  static_cast<uint16_t>(tile.rows), tile.columns);
    if (tile.rows > 1) {
      sum_from<Term::value, false>(total, address_of(row_sums), nullptr, 1, tile.rows);
    }
  }

  /// `check` gets a value for `is_in_range`.
  __aicore__ void finish_rstd(const Statistic& rstd, const Statistic& sums, float eps,
                              const Statistic& check) const {
    asc_vf_call<rstd_function>(address_of(rstd), address_of(check), address_of(sums), eps,
                               tiling_.root_width, tiling_.least_squares, uint32_t{rows_},
                               registers_for(rows_));
  }

  /// On the scalar pipe.
  [[nodiscard]] __aicore__ static bool is_in_range(const Statistic& check) {
    return check.GetValue(0) < most_squares;
  }

  /// For a tile of one row.
  __aicore__ static void set(const Statistic& statistic, float value) {
    asc_vf_call<set_function>(address_of(statistic), value);
  }

  __aicore__ static void release() {}

  /// y = u * rstd * weight, as floats that stay in the engine.
  [[nodiscard]] __aicore__ Statistic write_floats(const Statistic& rstd, const FloatRows& weight,
                                                  bool is_guarded,
                                                  const Statistic& /*blocks*/) const {
    write_plain(gated_, rstd, weight, is_guarded);
    return gated_;
  }

  /// Unless it `has_options`, the norm has only a weight, and no other function is compiled.
  template <bool has_options>
  __aicore__ void write(Output<T>& out, const Statistic& mean, const Statistic& rstd,
                        const FloatRows& weight, const FloatRows* bias, const Input<T>& z,
                        bool is_guarded) const {
    if constexpr (has_options) {
      const Operands<T> with{address_of(out.tensor()),
                             tiling_.gate_last == GateKind::none ? nullptr : address_of(z.values()),
                             tiling_.has_mean ? address_of(mean) : nullptr,
                             address_of(rstd),
                             address_of(weight.values),
                             bias == nullptr ? nullptr : address_of(bias->values),
                             weight.pitch,
                             bias == nullptr ? 0 : bias->pitch,
                             is_guarded};
      if (tiling_.has_mean) {
        bias == nullptr ? write_rows<true, false>(with) : write_rows<true, true>(with);
      } else {
        bias == nullptr ? write_rows<false, false>(with) : write_rows<false, true>(with);
      }
    } else {
      write_plain(out.tensor(), rstd, weight, is_guarded);
    }
  }

 private:
  template <class Y>
  struct Operands {
    __ubuf__ Y* y;
    __ubuf__ T* z;
    __ubuf__ float* mean;
    __ubuf__ float* rstd;
    __ubuf__ float* weight;
    __ubuf__ float* bias;
    uint32_t weight_pitch;
    uint32_t bias_pitch;
    bool is_guarded;
  };

  template <class Y>
  __aicore__ void write_plain(const LocalTensor<Y>& y, const Statistic& rstd,
                              const FloatRows& weight, bool is_guarded) const {
    Operands<Y> with{};
    with.y = address_of(y);
    with.rstd = address_of(rstd);
    with.weight = address_of(weight.values);
    with.is_guarded = is_guarded;
    write_from<false, false, GateKind::none>(x_, with);
  }

  template <bool is_scaled>
  __aicore__ void apply_gate(const Tile& tile) const {
    const uint32_t count = tiling_.walk.span(tile);
    if (tiling_.gate_first == GateKind::silu) {
      asc_vf_call<gate_function<GateKind::silu, is_scaled, T>>(address_of(gated_), x_, z_, count,
                                                               registers_for(count), scale_.first,
                                                               scale_.second, scale_.outer);
    } else {
      asc_vf_call<gate_function<GateKind::sigmoid, is_scaled, T>>(
          address_of(gated_), x_, z_, count, registers_for(count), scale_.first, scale_.second,
          scale_.outer);
    }
  }

  template <Term term>
  __aicore__ void sum_rows(const Statistic& sums, __ubuf__ float* mean) const {
    if (tiling_.gate_first != GateKind::none) {
      sum_from<term, false>(sums, address_of(gated_), mean, rows_, columns_);
    } else if (scale_.shift == 0) {
      sum_from<term, false>(sums, x_, mean, rows_, columns_);
    } else {
      sum_from<term, true>(sums, x_, mean, rows_, columns_);
    }
  }

  template <Term term, bool is_scaled, class U>
  __aicore__ void sum_from(const Statistic& sums, __ubuf__ U* u, __ubuf__ float* mean,
                           uint16_t rows, uint32_t columns) const {
    const uint16_t registers = registers_for(columns);
    const auto runs = static_cast<uint16_t>(ceil_div(registers, sum_fan_in));
    const auto run = static_cast<uint16_t>(ceil_div(registers, runs));
    asc_vf_call<sum_function<term, is_scaled, U>>(address_of(sums), u, mean, rows, columns,
                                                  tiling_.walk.pitch, runs, run, scale_.first,
                                                  scale_.second, scale_.outer);
  }

  template <bool has_mean, bool has_bias>
  __aicore__ void write_rows(const Operands<T>& with) const {
    if (tiling_.gate_first != GateKind::none) {
      write_from<has_mean, has_bias, GateKind::none>(address_of(gated_), with);
    } else if (tiling_.gate_last == GateKind::silu) {
      write_from<has_mean, has_bias, GateKind::silu>(x_, with);
    } else if (tiling_.gate_last == GateKind::sigmoid) {
      write_from<has_mean, has_bias, GateKind::sigmoid>(x_, with);
    } else {
      write_from<has_mean, has_bias, GateKind::none>(x_, with);
    }
  }

  template <bool has_mean, bool has_bias, GateKind kind, class U, class Y>
  __aicore__ void write_from(__ubuf__ U* u, const Operands<Y>& with) const {
    with.is_guarded ? call_output<has_mean, has_bias, kind, true>(u, with)
                    : call_output<has_mean, has_bias, kind, false>(u, with);
  }

  template <bool has_mean, bool has_bias, GateKind kind, bool is_guarded, class U, class Y>
  __aicore__ void call_output(__ubuf__ U* u, const Operands<Y>& with) const {
    asc_vf_call<output_function<has_mean, has_bias, kind, is_guarded, T, U, Y>>(
        with.y, u, with.z, with.mean, with.rstd, with.weight, with.bias, rows_, columns_,
        tiling_.walk.pitch, with.weight_pitch, with.bias_pitch, registers_for(columns_),
        scale_.first, scale_.second, scale_.outer, 1 / tiling_.weight_factor);
  }

  const LayerNormTiling& tiling_;
  LocalTensor<float> gated_;
  __ubuf__ T* x_ = nullptr;
  __ubuf__ T* z_ = nullptr;
  Scale scale_;  // What each pass must still apply to u.
  uint16_t rows_ = 0;
  uint32_t columns_ = 0;
};

}  // namespace fusedops::ascend::arch35
