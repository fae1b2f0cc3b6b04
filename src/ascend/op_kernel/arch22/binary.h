#pragma once

// The elementwise formulas on 2201. They leave their inputs as they are.

#include "vector.h"
#include "work.h"

namespace fusedops::ascend::arch22 {

/// y = silu(x) * other
struct SiluMul {
  __aicore__ static void compute(const Floats& y, const Floats& x, const Floats& other,
                                 const LocalTensor<uint8_t>& /*bits*/, uint32_t count) {
    silu(y, x, count);
    Mul(y, y, other, count);
    fence();
  }
};

/// y = x2 == 0 ? +0 : x1 * x2
struct MulNoNan {
  __aicore__ static void compute(const Floats& y, const Floats& x1, const Floats& x2,
                                 const LocalTensor<uint8_t>& bits, uint32_t count) {
    // On this chip `x2 != 0` is false for a NaN too, so the mask is the inverse of `x2 == 0`. The
    // comparison takes whole repeats, and the tensors have room for that.
    const uint32_t compared = round_up(count, float_lanes);
    const LocalTensor<uint16_t> words = bits.ReinterpretCast<uint16_t>();
    Compares(bits, x2, 0.0F, CMPMODE::EQ, compared);
    Mul(y, x1, x2, count);
    fence();
    Not(words, words, compared / 16);
    fence();
    Select(y, bits, y, 0.0F, SELMODE::VSEL_TENSOR_SCALAR_MODE, count);
    fence();
  }
};

template <class Formula, class T>
class BinaryEngine {
 public:
  __aicore__ BinaryEngine(TPipe& pipe, const BinaryTiling& tiling)
      : a_(scratch<float>(pipe, tiling.work_bytes[wide_a])),
        b_(scratch<float>(pipe, tiling.work_bytes[wide_b])),
        y_(scratch<float>(pipe, tiling.work_bytes[wide_y])),
        bits_(scratch<uint8_t>(pipe, tiling.work_bytes[zero_bits])) {}

  __aicore__ void compute(const LocalTensor<T>& y, const LocalTensor<T>& a, const LocalTensor<T>& b,
                          uint32_t count) const {
    const Floats first = widened(a, a_, count);
    const Floats second = widened(b, b_, count);
    const Floats result = result_for(y, y_);
    Formula::compute(result, first, second, bits_, count);
    narrow(y, result, count);
  }

 private:
  Floats a_;
  Floats b_;
  Floats y_;
  LocalTensor<uint8_t> bits_;
};

}  // namespace fusedops::ascend::arch22
