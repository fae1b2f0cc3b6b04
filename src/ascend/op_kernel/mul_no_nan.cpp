#include "common/binary.h"

using namespace fusedops::ascend::FUSEDOPS_ARCH;

// The keys are those of op_host/tiling.h.
extern "C" __global__ __aicore__ void mul_no_nan(GM_ADDR x1, GM_ADDR x2, GM_ADDR y,
                                                 GM_ADDR /*workspace*/, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  REGISTER_TILING_DEFAULT(fusedops::ascend::BinaryTiling);
  GET_TILING_DATA(plan, tiling);
  if (TILING_KEY_IS(0)) {
    run_binary<MulNoNan, float>(x1, x2, y, plan);
  } else if (TILING_KEY_IS(1)) {
    run_binary<MulNoNan, half>(x1, x2, y, plan);
  } else if (TILING_KEY_IS(2)) {
    run_binary<MulNoNan, bfloat16_t>(x1, x2, y, plan);
  }
}
