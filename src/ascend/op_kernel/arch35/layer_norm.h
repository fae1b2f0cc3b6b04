#pragma once

// The norm on 3510: picks the vector function for each step. Each pass widens x again in registers,
// which costs less than a float copy in UB. Only a gated input is kept, to spare its Exp and Div.

#include "norm_functions.h"
#include "work.h"

namespace fusedops::ascend::arch35 {

template <class W>
__aicore__ inline void widen_and_add(const LocalTensor<float>& out, const LocalTensor<W>& values,
                                     float offset, uint32_t count) {
  asc_vf_call<offset_function<W>>(address_of(out), address_of(values), offset, count,
                                  registers_for(count));
}

__aicore__ inline void add_one(const LocalTensor<float>& sum, const LocalTensor<float>& other) {
  asc_vf_call<add_one_function>(address_of(sum), address_of(other));
}

template <class T>
class NormEngine {
  using Statistic = LocalTensor<float>;

 public:
  __aicore__ NormEngine(TPipe& pipe, const LayerNormTiling& tiling)
      : tiling_(tiling), gated_(scratch<float>(pipe, tiling.work_bytes[gated_input])) {}

  /// u = x, or x * gate(z)
  __aicore__ void take(const Tile& tile, const LocalTensor<T>& x, const LocalTensor<T>& z) {
    rows_ = static_cast<uint16_t>(tile.rows);
    columns_ = tile.columns;
    x_ = address_of(x);
    const uint32_t count = tiling_.walk.span(tile);
    if (tiling_.gate_first == GateKind::silu) {
      asc_vf_call<gate_function<GateKind::silu, T>>(address_of(gated_), x_, address_of(z), count,
                                                    registers_for(count));
    } else if (tiling_.gate_first == GateKind::sigmoid) {
      asc_vf_call<gate_function<GateKind::sigmoid, T>>(address_of(gated_), x_, address_of(z), count,
                                                       registers_for(count));
    }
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

  __aicore__ void finish_rstd(const Statistic& rstd, const Statistic& sums) const {
    asc_vf_call<rstd_function>(address_of(rstd), address_of(sums), tiling_.variance_factor,
                               tiling_.eps, tiling_.rstd_scale, uint32_t{rows_},
                               registers_for(rows_));
  }

  __aicore__ void write(const LocalTensor<T>& y, const Statistic& mean, const Statistic& rstd,
                        const FloatRows& weight, const FloatRows* bias,
                        const LocalTensor<T>& z) const {
    const Operands with{address_of(y),
                        tiling_.gate_last == GateKind::none ? nullptr : address_of(z),
                        tiling_.has_mean ? address_of(mean) : nullptr,
                        address_of(rstd),
                        address_of(weight.values),
                        bias == nullptr ? nullptr : address_of(bias->values),
                        weight.pitch,
                        bias == nullptr ? 0 : bias->pitch};
    if (tiling_.has_mean) {
      bias == nullptr ? write_rows<true, false>(with) : write_rows<true, true>(with);
    } else {
      bias == nullptr ? write_rows<false, false>(with) : write_rows<false, true>(with);
    }
  }

 private:
  struct Operands {
    __ubuf__ T* y;
    __ubuf__ T* z;
    __ubuf__ float* mean;
    __ubuf__ float* rstd;
    __ubuf__ float* weight;
    __ubuf__ float* bias;
    uint32_t weight_pitch;
    uint32_t bias_pitch;
  };

  template <Term term>
  __aicore__ void sum_rows(const Statistic& sums, __ubuf__ float* mean) const {
    const uint16_t registers = registers_for(columns_);
    const auto runs = static_cast<uint16_t>(ceil_div(registers, sum_fan_in));
    const auto run = static_cast<uint16_t>(ceil_div(registers, runs));
    const uint32_t pitch = tiling_.walk.pitch;
    if (tiling_.gate_first == GateKind::none) {
      asc_vf_call<sum_function<term, T>>(address_of(sums), x_, mean, rows_, columns_, pitch, runs,
                                         run);
    } else {
      asc_vf_call<sum_function<term, float>>(address_of(sums), address_of(gated_), mean, rows_,
                                             columns_, pitch, runs, run);
    }
  }

  template <bool has_mean, bool has_bias>
  __aicore__ void write_rows(const Operands& with) const {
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

  template <bool has_mean, bool has_bias, GateKind kind, class U>
  __aicore__ void write_from(__ubuf__ U* u, const Operands& with) const {
    asc_vf_call<output_function<has_mean, has_bias, kind, T, U>>(
        with.y, u, with.z, with.mean, with.rstd, with.weight, with.bias, rows_, columns_,
        tiling_.walk.pitch, with.weight_pitch, with.bias_pitch, registers_for(columns_));
  }

  const LayerNormTiling& tiling_;
  LocalTensor<float> gated_;
  __ubuf__ T* x_ = nullptr;
  uint16_t rows_ = 0;
  uint32_t columns_ = 0;
};

}  // namespace fusedops::ascend::arch35
