#pragma once

// The elementwise formulas on 2201. They leave their inputs as they are.

#include <type_traits>

#include "vector.h"
#include "work.h"

namespace fusedops::ascend::arch22 {

/// What a formula has besides its inputs.
struct Work {
  Floats a;  ///< Which holds the first input, unless that is float.
  Floats y;
  LocalTensor<uint8_t> bits;
};

/// y = silu(x) * other
struct SiluMul {
  __aicore__ static void prepare(const Floats& /*other*/, const Work& /*work*/,
                                 uint32_t /*count*/) {}

  template <class T>
  __aicore__ static void compute(const LocalTensor<T>& y, const Floats& x, const Floats& other,
                                 const Work& work, uint32_t count) {
    const Floats result = result_for(y, work.y);
    silu(result, x, count);
    Mul(result, result, other, count);
    fence();
    narrow(y, result, count);
  }
};

/// y = x2 == 0 ? +0 : x1 * x2
struct MulNoNan {
  /// On this chip `x2 != 0` is false for a NaN too, so the mask is the inverse of `x2 == 0`. The
  /// comparison takes whole repeats, and the tensors have room for that.
  __aicore__ static void prepare(const Floats& x2, const Work& work, uint32_t count) {
    const uint32_t compared = round_up(count, float_lanes);
    const LocalTensor<uint16_t> words = work.bits.ReinterpretCast<uint16_t>();
    Compares(work.bits, x2, 0.0F, CMPMODE::EQ, compared);
    fence();
    Not(words, words, compared / 16);
    fence();
  }

  template <class T>
  __aicore__ static void compute(const LocalTensor<T>& y, const Floats& x1, const Floats& x2,
                                 const Work& work, uint32_t count) {
    const Floats product = result_for(y, work.a);
    Mul(product, x1, x2, count);
    fence();
    narrow(y, product, count);
    // After rounding there are half as many repeats. Select only moves bits, so half serves for
    // bfloat16.
    using Bits = std::conditional_t<is_float<T>, float, half>;
    const LocalTensor<Bits> stored = y.template ReinterpretCast<Bits>();
    Select(stored, work.bits, stored, static_cast<Bits>(0.0F), SELMODE::VSEL_TENSOR_SCALAR_MODE,
           count);
    fence();
  }
};

/// What depends on the second input alone is done once for as long as that stays the same.
template <class Formula, class T>
class BinaryEngine {
 public:
  __aicore__ BinaryEngine(TPipe& pipe, const BinaryTiling& tiling) {
    work_.a = scratch<float>(pipe, tiling.work_bytes[wide_a]);
    wide_b_ = scratch<float>(pipe, tiling.work_bytes[wide_b]);
    work_.y = scratch<float>(pipe, tiling.work_bytes[wide_y]);
    work_.bits = scratch<uint8_t>(pipe, tiling.work_bytes[zero_bits]);
  }

  __aicore__ void take_first(const LocalTensor<T>& a, uint32_t count) {
    a_ = widened(a, work_.a, count);
  }

  __aicore__ void take_second(const LocalTensor<T>& b, uint32_t count) {
    b_ = widened(b, wide_b_, count);
    Formula::prepare(b_, work_, count);
  }

  __aicore__ void compute(const LocalTensor<T>& y, uint32_t count) const {
    Formula::compute(y, a_, b_, work_, count);
  }

 private:
  Work work_;
  Floats wide_b_;
  Floats a_;
  Floats b_;
};

}  // namespace fusedops::ascend::arch22
