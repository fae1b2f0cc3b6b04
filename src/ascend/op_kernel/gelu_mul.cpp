// y = gelu(x) * other = x / (1 + exp(x * P(x^2))) * other. Tiling gives a limit for x^2, and then
// P's terms from the last down: two for the tanh form, which needs no limit, or seven.

#include "gate/pipeline.h"

namespace fusedops::ascend::FUSEDOPS_ARCH {

#if __NPU_ARCH__ == 2201
struct GeluMul : TakesOtherAsItIs {
  template <class T, class... Terms>
  __aicore__ static void compute(const LocalTensor<T>& y, const Floats& x, const Floats& other,
                                 const Work& work, uint32_t count, float most, float last,
                                 Terms... rest) {
    constexpr bool is_tanh = sizeof...(rest) == 1;
    const Floats sum = result_for(y, work.y);
    const Floats square = is_tanh ? sum : work.spare;
    multiply(square, x, x, count);
    if constexpr (!is_tanh) {
      Mins(square, square, most, count);
      fence();
    }
    multiply(sum, square, last, count);
    add_terms(sum, x, square, count, rest...);
    over_one_plus_exp(sum, x, count);
    multiply(sum, sum, other, count);
    narrow(y, sum, count);
  }

 private:
  /// Horner's rule. The last factor is x, and the others its square.
  template <class... Terms>
  __aicore__ static void add_terms(const Floats& sum, const Floats& x, const Floats& square,
                                   uint32_t count, float term, Terms... rest) {
    Adds(sum, sum, term, count);
    fence();
    multiply(sum, sum, sizeof...(rest) == 0 ? x : square, count);
    if constexpr (sizeof...(rest) != 0) add_terms(sum, x, square, count, rest...);
  }
};
#else
struct GeluMul {
  template <class... Terms>
  __simd_callee__ static void compute(Floats& y, Floats& x, Floats& other, Mask& mask, float most,
                                      float last, Terms... rest) {
    Floats square;
    Reg::Mul(square, x, x, mask);
    if constexpr (sizeof...(rest) > 1) Reg::Mins(square, square, most, mask);
    Reg::Muls(y, square, last, mask);
    add_terms(y, x, square, mask, rest...);
    over_one_plus_exp(y, x, mask);
    Reg::Mul(y, y, other, mask);
  }

 private:
  /// Horner's rule. The last factor is x, and the others its square.
  template <class... Terms>
  __simd_callee__ static void add_terms(Floats& sum, Floats& x, Floats& square, Mask& mask,
                                        float term, Terms... rest) {
    Reg::Adds(sum, sum, term, mask);
    if constexpr (sizeof...(rest) == 0) {
      Reg::Mul(sum, sum, x, mask);
    } else {
      Reg::Mul(sum, sum, square, mask);
      add_terms(sum, x, square, mask, rest...);
    }
  }
};
#endif

template <class T>
__aicore__ inline void run_gelu_mul(GM_ADDR x, GM_ADDR other, GM_ADDR y, const GateTiling& plan) {
  const auto& c = plan.constants;
  if (plan.constant_count == 3) return run_gate<GeluMul, T>(x, other, y, plan, c[0], c[1], c[2]);
  run_gate<GeluMul, T>(x, other, y, plan, c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7]);
}

}  // namespace fusedops::ascend::FUSEDOPS_ARCH

using namespace fusedops::ascend::FUSEDOPS_ARCH;

// The keys are those of op_host/tiling.h.
extern "C" __global__ __aicore__ void gelu_mul(GM_ADDR x, GM_ADDR other, GM_ADDR y,
                                               GM_ADDR /*workspace*/, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  REGISTER_TILING_DEFAULT(fusedops::ascend::GateTiling);
  GET_TILING_DATA(plan, tiling);
  if (TILING_KEY_IS(0)) {
    run_gelu_mul<float>(x, other, y, plan);
  } else if (TILING_KEY_IS(1)) {
    run_gelu_mul<half>(x, other, y, plan);
  } else if (TILING_KEY_IS(2)) {
    run_gelu_mul<bfloat16_t>(x, other, y, plan);
  }
}
