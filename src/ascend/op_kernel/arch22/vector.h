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

__aicore__ inline void clamp(const Floats& values, float least, float most, uint32_t count) {
  Mins(values, values, most, count);
  fence();
  Maxs(values, values, least, count);
  fence();
}

/// out = 1 + exp(-x)
__aicore__ inline void sigmoid_divisor(const Floats& out, const Floats& x, uint32_t count) {
  multiply(out, x, -1.0F, count);
  Exp(out, out, count);
  fence();
  Adds(out, out, 1.0F, count);
  fence();
}

/// out = x / (1 + exp(-x)). Reciprocal would be faster, but has only 8 good bits.
__aicore__ inline void silu(const Floats& out, const Floats& x, uint32_t count) {
  sigmoid_divisor(out, x, count);
  Div(out, x, out, count);
  fence();
}

}  // namespace fusedops::ascend::arch22
