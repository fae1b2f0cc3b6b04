// y = silu(x) * other

#include "gate/pipeline.h"

namespace fusedops::ascend::FUSEDOPS_ARCH {

#if __NPU_ARCH__ == 2201
struct SiluMul : TakesOtherAsItIs {
  template <class T>
  __aicore__ static void compute(const LocalTensor<T>& y, const Floats& x, const Floats& other,
                                 const Work& work, uint32_t count) {
    const Floats result = result_for(y, work.y);
    silu(result, x, count);
    multiply(result, result, other, count);
    narrow(y, result, count);
  }
};
#else
struct SiluMul {
  __simd_callee__ static void compute(Floats& y, Floats& x, Floats& other, Mask& mask) {
    gate<GateKind::silu>(y, x, mask);
    Reg::Mul(y, y, other, mask);
  }
};
#endif

}  // namespace fusedops::ascend::FUSEDOPS_ARCH

using namespace fusedops::ascend::FUSEDOPS_ARCH;

// The keys are those of op_host/tiling.h.
extern "C" __global__ __aicore__ void silu_mul(GM_ADDR x, GM_ADDR other, GM_ADDR y,
                                               GM_ADDR /*workspace*/, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  REGISTER_TILING_DEFAULT(fusedops::ascend::GateTiling);
  GET_TILING_DATA(plan, tiling);
  if (TILING_KEY_IS(0)) {
    run_gate<SiluMul, float>(x, other, y, plan);
  } else if (TILING_KEY_IS(1)) {
    run_gate<SiluMul, half>(x, other, y, plan);
  } else if (TILING_KEY_IS(2)) {
    run_gate<SiluMul, bfloat16_t>(x, other, y, plan);
  }
}
