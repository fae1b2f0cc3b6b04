#pragma once

// The gates' engine on 3510: one vector function, with nothing between load and store in UB.

#include "../arch35/registers.h"

namespace fusedops::ascend::arch35 {

template <class Formula, class T, class... Constants>
__simd_vf__ inline void gate_function(__ubuf__ T* y, __ubuf__ T* a, __ubuf__ T* b, uint32_t count,
                                      uint16_t registers, Constants... constants) {
  Floats first;
  Floats second;
  Floats result;
  for (uint16_t i = 0; i < registers; ++i) {
    Mask mask = Reg::UpdateMask<float>(count);
    load(first, a + i * float_lanes, mask);
    load(second, b + i * float_lanes, mask);
    Formula::compute(result, first, second, mask, constants...);
    store(y + i * float_lanes, result, mask);
  }
}

template <class Formula, class T>
class GateEngine {
 public:
  __aicore__ GateEngine(TPipe& /*pipe*/, const GateTiling& /*tiling*/) {}

  __aicore__ void take_first(const LocalTensor<T>& a, uint32_t /*count*/) { a_ = address_of(a); }

  template <class... Constants>
  __aicore__ void take_second(const LocalTensor<T>& b, uint32_t /*count*/,
                              Constants... /*constants*/) {
    b_ = address_of(b);
  }

  template <class... Constants>
  __aicore__ void compute(const LocalTensor<T>& y, uint32_t count, Constants... constants) const {
    asc_vf_call<gate_function<Formula, T, Constants...>>(address_of(y), a_, b_, count,
                                                         registers_for(count), constants...);
  }

 private:
  __ubuf__ T* a_ = nullptr;
  __ubuf__ T* b_ = nullptr;
};

}  // namespace fusedops::ascend::arch35
