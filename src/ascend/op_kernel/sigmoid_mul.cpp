// y = sigmoid(x) * other = other / (1 + exp(-x))

#include "gate/pipeline.h"

namespace fusedops::ascend::FUSEDOPS_ARCH {

#if __NPU_ARCH__ == 2201
struct SigmoidMul : TakesOtherAsItIs {
  template <class T>
  __aicore__ static void compute(const LocalTensor<T>& y, const Floats& x, const Floats& other,
                                 const Work& work, uint32_t count) {
    const Floats result = result_for(y, work.y);
    multiply(result, x, -1.0F, count);
    over_one_plus_exp(result, other, count);
    narrow(y, result, count);
  }
};
#else
struct SigmoidMul {
  __simd_callee__ static void compute(Floats& y, Floats& x, Floats& other, Mask& mask) {
    Reg::Neg(y, x, mask);
    over_one_plus_exp(y, other, mask);
  }
};
#endif

}  // namespace fusedops::ascend::FUSEDOPS_ARCH

using namespace fusedops::ascend::FUSEDOPS_ARCH;

// The keys are those of op_host/tiling.h.
extern "C" __global__ __aicore__ void sigmoid_mul(GM_ADDR x, GM_ADDR other, GM_ADDR y,
                                                  GM_ADDR /*workspace*/, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  REGISTER_TILING_DEFAULT(fusedops::ascend::GateTiling);
  GET_TILING_DATA(plan, tiling);
  if (TILING_KEY_IS(0)) {
    run_gate<SigmoidMul, float>(x, other, y, plan);
  } else if (TILING_KEY_IS(1)) {
    run_gate<SigmoidMul, half>(x, other, y, plan);
  } else if (TILING_KEY_IS(2)) {
    run_gate<SigmoidMul, bfloat16_t>(x, other, y, plan);
  }
}
