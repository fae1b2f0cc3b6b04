#include "norm/pipeline.h"

using namespace fusedops::ascend::FUSEDOPS_ARCH;

// The keys are those of op_host/tiling.h.
extern "C" __global__ __aicore__ void add_rms_norm(GM_ADDR x, GM_ADDR residual, GM_ADDR weight,
                                                   GM_ADDR y, GM_ADDR sum, GM_ADDR /*workspace*/,
                                                   GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  REGISTER_TILING_DEFAULT(fusedops::ascend::LayerNormTiling);
  GET_TILING_DATA(plan, tiling);
  constexpr NormKind kind = NormKind::added;
  const NormTensors tensors{x, residual, y, weight, sum};
  if (TILING_KEY_IS(0)) {
    run_norm<kind, float, float>(tensors, plan);
  } else if (TILING_KEY_IS(1)) {
    run_norm<kind, half, half>(tensors, plan);
  } else if (TILING_KEY_IS(2)) {
    run_norm<kind, bfloat16_t, bfloat16_t>(tensors, plan);
  } else if (TILING_KEY_IS(11)) {
    run_norm<kind, half, float>(tensors, plan);
  } else if (TILING_KEY_IS(12)) {
    run_norm<kind, bfloat16_t, float>(tensors, plan);
  }
}
