#pragma once

// The gates' engine on 2201. A formula has `prepare` and `compute`, and leaves its inputs as they
// are.

#include "../arch22/vector.h"
#include "../arch22/work.h"

namespace fusedops::ascend::arch22 {

/// What a formula has besides its inputs.
struct Work {
  Floats a;  ///< Which holds the first input, unless that is float.
  Floats y;
  LocalTensor<uint8_t> bits;
};

/// What depends on the second input alone is done once for as long as that stays the same.
template <class Formula, class T>
class GateEngine {
 public:
  __aicore__ GateEngine(TPipe& pipe, const GateTiling& tiling) {
    work_.a = scratch<float>(pipe, tiling.work_bytes[wide_a]);
    wide_b_ = scratch<float>(pipe, tiling.work_bytes[wide_b]);
    work_.y = scratch<float>(pipe, tiling.work_bytes[wide_y]);
    work_.bits = scratch<uint8_t>(pipe, tiling.work_bytes[zero_bits]);
  }

  __aicore__ void take_first(const LocalTensor<T>& a, uint32_t count) {
    a_ = widened(a, work_.a, count);
  }

  __aicore__ void take_second(const LocalTensor<T>& b, uint32_t count) {
    b_ = widened(b, wide_b_, count);
    Formula::prepare(b_, work_, count);
  }

  __aicore__ void compute(const LocalTensor<T>& y, uint32_t count) const {
    Formula::compute(y, a_, b_, work_, count);
  }

 private:
  Work work_;
  Floats wide_b_;
  Floats a_;
  Floats b_;
};

}  // namespace fusedops::ascend::arch22
