#pragma once

// Small steps of the formulas on 2201. Each ends with a `fence`.

#include "../common/calls.h"

namespace fusedops::ascend::arch22 {

using Floats = LocalTensor<float>;

/// The values as float: in `wide`, unless they are floats already.
template <class T>
__aicore__ inline Floats widened(const LocalTensor<T>& values, const Floats& wide, uint32_t count) {
  if constexpr (is_float<T>) {
    return values;
  } else {
    widen(wide, values, count);
    fence();
    return wide;
  }
}

/// Where to compute a float result that is meant for `out`.
template <class T>
__aicore__ inline Floats result_for(const LocalTensor<T>& out, const Floats& wide) {
  if constexpr (is_float<T>) {
    return out;
  } else {
    return wide;
  }
}

/// Rounds what is in `result_for(out, ...)`, once.
template <class T>
__aicore__ inline void narrow(const LocalTensor<T>& out, const Floats& result, uint32_t count) {
  if constexpr (!is_float<T>) round_to(out, result, count);
}

__aicore__ inline void multiply(const Floats& out, const Floats& a, const Floats& b,
                                uint32_t count) {
  Mul(out, a, b, count);
  fence();
}

__aicore__ inline void clamp(const Floats& values, float least, float most, uint32_t count) {
  Mins(values, values, most, count);
  fence();
  Maxs(values, values, least, count);
  fence();
}

/// values = 1 + exp(values)
__aicore__ inline void one_plus_exp(const Floats& values, uint32_t count) {
  Exp(values, values, count);
  fence();
  Adds(values, values, 1.0F, count);
  fence();
}

/// out = 1 + exp(-x)
__aicore__ inline void sigmoid_divisor(const Floats& out, const Floats& x, uint32_t count) {
  multiply(out, x, -1.0F, count);
  one_plus_exp(out, count);
}

/// values = x / (1 + exp(values)). Reciprocal would be faster, but has only 8 good bits.
__aicore__ inline void over_one_plus_exp(const Floats& values, const Floats& x, uint32_t count) {
  one_plus_exp(values, count);
  Div(values, x, values, count);
  fence();
}

__aicore__ inline void silu(const Floats& out, const Floats& x, uint32_t count) {
  multiply(out, x, -1.0F, count);
  over_one_plus_exp(out, x, count);
}

}  // namespace fusedops::ascend::arch22
