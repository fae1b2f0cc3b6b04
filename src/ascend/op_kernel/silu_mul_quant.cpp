#include "norm/gated_rows.h"

using namespace fusedops::ascend::FUSEDOPS_ARCH;

// The keys are those of op_host/tiling.h.
extern "C" __global__ __aicore__ void silu_mul_quant(GM_ADDR x, GM_ADDR other, GM_ADDR smooth,
                                                     GM_ADDR q, GM_ADDR scale,
                                                     GM_ADDR /*workspace*/, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  REGISTER_TILING_DEFAULT(fusedops::ascend::LayerNormTiling);
  GET_TILING_DATA(plan, tiling);
  NormTensors tensors{other, x, q};
  tensors.smooth = smooth;
  tensors.scale = scale;
  if (TILING_KEY_IS(0)) {
    run_gated_rows<float>(tensors, plan);
  } else if (TILING_KEY_IS(1)) {
    run_gated_rows<half>(tensors, plan);
  } else if (TILING_KEY_IS(2)) {
    run_gated_rows<bfloat16_t>(tensors, plan);
  }
}
