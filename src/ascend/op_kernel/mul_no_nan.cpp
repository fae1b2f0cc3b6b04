// y = x2 == 0 ? +0 : x1 * x2

#include <type_traits>

#include "gate/pipeline.h"

namespace fusedops::ascend::FUSEDOPS_ARCH {

#if __NPU_ARCH__ == 2201
struct MulNoNan {
  /// On this chip `x2 != 0` is false for a NaN too, so the mask is the inverse of `x2 == 0`. The
  /// comparison takes whole repeats, and the tensors have room for that.
  __aicore__ static Floats prepare(const Floats& x2, const Work& work, uint32_t count) {
    const uint32_t compared = round_up(count, float_lanes);
    const LocalTensor<uint16_t> words = work.bits.ReinterpretCast<uint16_t>();
    Compares(work.bits, x2, 0.0F, CMPMODE::EQ, compared);
    fence();
    Not(words, words, compared / 16);
    fence();
    return x2;
  }

  template <class T>
  __aicore__ static void compute(const LocalTensor<T>& y, const Floats& x1, const Floats& x2,
                                 const Work& work, uint32_t count) {
    const Floats product = result_for(y, work.a);
    multiply(product, x1, x2, count);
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
#else
struct MulNoNan {
  __simd_callee__ static void compute(Floats& y, Floats& x1, Floats& x2, Mask& mask) {
    // Here `!=` is true for a NaN, and the lanes that a mask leaves out become +0.
    Mask is_factor;
    Reg::Compares<float, CMPMODE::NE>(is_factor, x2, 0.0F, mask);
    Reg::Mul(y, x1, x2, is_factor);
  }
};
#endif

}  // namespace fusedops::ascend::FUSEDOPS_ARCH

using namespace fusedops::ascend::FUSEDOPS_ARCH;

// The keys are those of op_host/tiling.h.
extern "C" __global__ __aicore__ void mul_no_nan(GM_ADDR x1, GM_ADDR x2, GM_ADDR y,
                                                 GM_ADDR /*workspace*/, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  REGISTER_TILING_DEFAULT(fusedops::ascend::GateTiling);
  GET_TILING_DATA(plan, tiling);
  if (TILING_KEY_IS(0)) {
    run_gate<MulNoNan, float>(x1, x2, y, plan);
  } else if (TILING_KEY_IS(1)) {
    run_gate<MulNoNan, half>(x1, x2, y, plan);
  } else if (TILING_KEY_IS(2)) {
    run_gate<MulNoNan, bfloat16_t>(x1, x2, y, plan);
  }
}
