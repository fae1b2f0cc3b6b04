#include "conv/pipeline.h"

using namespace fusedops::ascend::FUSEDOPS_ARCH;

// The keys are those of op_host/tiling.h.
extern "C" __global__ __aicore__ void causal_conv1d(GM_ADDR x, GM_ADDR weight, GM_ADDR bias,
                                                    GM_ADDR state, GM_ADDR offsets, GM_ADDR slots,
                                                    GM_ADDR has_state, GM_ADDR y,
                                                    GM_ADDR /*workspace*/, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  REGISTER_TILING_DEFAULT(fusedops::ascend::ConvTiling);
  GET_TILING_DATA(plan, tiling);
  const ConvTensors tensors{x, weight, bias, state, {offsets, slots, has_state}, y};
  if (TILING_KEY_IS(0)) {
    run_conv<float>(tensors, plan);
  } else if (TILING_KEY_IS(1)) {
    run_conv<half>(tensors, plan);
  } else if (TILING_KEY_IS(2)) {
    run_conv<bfloat16_t>(tensors, plan);
  }
}
