// y = G / (1 + exp(-alpha * G)) * (U + bias), with G = min(x, limit) and U = other within +-limit.
// Tiling gives -limit, limit, -alpha and bias.

#include "gate/pipeline.h"

namespace fusedops::ascend::FUSEDOPS_ARCH {

#if __NPU_ARCH__ == 2201
struct ClippedSiluMul {
  __aicore__ static Floats prepare(const Floats& other, const Work& work, uint32_t count,
                                   float least, float most, float /*minus_alpha*/, float bias) {
    Mins(work.b, other, most, count);
    fence();
    Maxs(work.b, work.b, least, count);
    fence();
    Adds(work.b, work.b, bias, count);
    fence();
    return work.b;
  }

  template <class T>
  __aicore__ static void compute(const LocalTensor<T>& y, const Floats& x, const Floats& factor,
                                 const Work& work, uint32_t count, float /*least*/, float most,
                                 float minus_alpha, float /*bias*/) {
    const Floats result = result_for(y, work.y);
    Mins(work.a, x, most, count);
    fence();
    multiply(result, work.a, minus_alpha, count);
    over_one_plus_exp(result, work.a, count);
    multiply(result, result, factor, count);
    narrow(y, result, count);
  }
};
#else
struct ClippedSiluMul {
  __simd_callee__ static void compute(Floats& y, Floats& x, Floats& other, Mask& mask, float least,
                                      float most, float minus_alpha, float bias) {
    Reg::Mins(x, x, most, mask);
    Reg::Muls(y, x, minus_alpha, mask);
    over_one_plus_exp(y, x, mask);
    Reg::Mins(other, other, most, mask);
    Reg::Maxs(other, other, least, mask);
    Reg::Adds(other, other, bias, mask);
    Reg::Mul(y, y, other, mask);
  }
};
#endif

template <class T>
__aicore__ inline void run_clipped(GM_ADDR x, GM_ADDR other, GM_ADDR y, const GateTiling& plan) {
  const auto& c = plan.constants;
  run_gate<ClippedSiluMul, T>(x, other, y, plan, c[0], c[1], c[2], c[3]);
}

}  // namespace fusedops::ascend::FUSEDOPS_ARCH

using namespace fusedops::ascend::FUSEDOPS_ARCH;

// The keys are those of op_host/tiling.h.
extern "C" __global__ __aicore__ void clipped_silu_mul(GM_ADDR x, GM_ADDR other, GM_ADDR y,
                                                       GM_ADDR /*workspace*/, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  REGISTER_TILING_DEFAULT(fusedops::ascend::GateTiling);
  GET_TILING_DATA(plan, tiling);
  if (TILING_KEY_IS(0)) {
    run_clipped<float>(x, other, y, plan);
  } else if (TILING_KEY_IS(1)) {
    run_clipped<half>(x, other, y, plan);
  } else if (TILING_KEY_IS(2)) {
    run_clipped<bfloat16_t>(x, other, y, plan);
  }
}
