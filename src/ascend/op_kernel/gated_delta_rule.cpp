#include "delta_rule/pipeline.h"

using namespace fusedops::ascend::FUSEDOPS_ARCH;

// The keys are those of op_host/tiling.h.
extern "C" __global__ __aicore__ void gated_delta_rule(GM_ADDR q, GM_ADDR k, GM_ADDR v, GM_ADDR g,
                                                       GM_ADDR beta, GM_ADDR a_log, GM_ADDR dt_bias,
                                                       GM_ADDR state, GM_ADDR offsets,
                                                       GM_ADDR slots, GM_ADDR has_state, GM_ADDR y,
                                                       GM_ADDR /*workspace*/, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  REGISTER_TILING_DEFAULT(fusedops::ascend::DeltaRuleTiling);
  GET_TILING_DATA(plan, tiling);
  const DeltaRuleTensors tensors{
      q, k, v, g, beta, a_log, dt_bias, state, {offsets, slots, has_state}, y};
  if (TILING_KEY_IS(0)) {
    run_delta_rule<float>(tensors, plan);
  } else if (TILING_KEY_IS(1)) {
    run_delta_rule<half>(tensors, plan);
  } else if (TILING_KEY_IS(2)) {
    run_delta_rule<bfloat16_t>(tensors, plan);
  }
}
