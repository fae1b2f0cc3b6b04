#include "bench/ascend/unfused_kernels.h"

#include "ascend/op_kernel/gate/pipeline.h"

namespace fusedops::ascend::FUSEDOPS_ARCH {
namespace {

#if __NPU_ARCH__ == 2201
template <bool is_silu>
struct Alone : TakesOtherAsItIs {
  static void compute(const LocalTensor<bfloat16_t>& y, const Floats& a, const Floats& b,
                      const Work& work, uint32_t count) {
    const Floats& result = is_silu ? work.y : work.a;
    is_silu ? silu(result, a, count) : Mul(result, a, b, count);
    fence();
    narrow(y, result, count);
  }
};
#else
template <bool is_silu>
struct Alone {
  static void compute(Floats& y, Floats& a, Floats& b, Mask& mask) {
    is_silu ? gate<GateKind::silu>(y, a, mask) : Reg::Mul(y, a, b, mask);
  }
};
#endif

}  // namespace

void silu_alone(Address a, Address b, Address y, const GateTiling* tiling) {
  run_gate<Alone<true>, bfloat16_t>(a, b, y, *tiling);
}

void mul_alone(Address a, Address b, Address y, const GateTiling* tiling) {
  run_gate<Alone<false>, bfloat16_t>(a, b, y, *tiling);
}

}  // namespace fusedops::ascend::FUSEDOPS_ARCH
