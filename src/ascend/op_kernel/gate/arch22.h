#pragma once

// The gates' engine on 2201. A formula's `prepare` gives what `compute` is to have of the second
// input. Neither changes an input where it lies.

#include "../arch22/vector.h"
#include "../arch22/work.h"

namespace fusedops::ascend::arch22 {

/// What a formula has besides its inputs.
struct Work {
  Floats a;  ///< Which holds the first input, unless that is float.
  Floats b;  ///< The same for the second.
  Floats y;
  LocalTensor<uint8_t> bits;
  Floats spare;
};

struct TakesOtherAsItIs {
  template <class... Constants>
  __aicore__ static Floats prepare(const Floats& other, const Work& /*work*/, uint32_t /*count*/,
                                   Constants... /*constants*/) {
    return other;
  }
};

/// What depends on the second input alone is done once for as long as that stays the same.
template <class Formula, class T>
class GateEngine {
 public:
  __aicore__ GateEngine(TPipe& pipe, const GateTiling& tiling) : tiling_(tiling) {
    work_.spare = scratch<float>(pipe, tiling.work_bytes[gate_spare]);
    work_.a = scratch<float>(pipe, tiling.work_bytes[wide_a]);
    work_.b = scratch<float>(pipe, tiling.work_bytes[wide_b]);
    work_.y = scratch<float>(pipe, tiling.work_bytes[wide_y]);
    work_.bits = scratch<uint8_t>(pipe, tiling.work_bytes[zero_bits]);
  }

  __aicore__ void take_first(const LocalTensor<T>& a, uint32_t count) {
    a_ = as_floats(a, tiling_.a, work_.a, count);
  }

  template <class... Constants>
  __aicore__ void take_second(const LocalTensor<T>& b, uint32_t count, Constants... constants) {
    b_ = Formula::prepare(as_floats(b, tiling_.b, work_.b, count), work_, count, constants...);
  }

  template <class... Constants>
  __aicore__ void compute(const LocalTensor<T>& y, uint32_t count, Constants... constants) const {
    Formula::compute(y, a_, b_, work_, count, constants...);
  }

 private:
  /// A bfloat16 is the upper half of a float, so one shift both widens the evens and drops the
  /// odds.
  __aicore__ static Floats as_floats(const LocalTensor<T>& values, const InputPlan& plan,
                                     const Floats& wide, uint32_t count) {
    if (plan.takes_evens == 0 || plan.evens_bytes != 0) return widened(values, wide, count);
    ShiftLeft(wide.ReinterpretCast<uint32_t>(), values.template ReinterpretCast<uint32_t>(), 16U,
              count);
    fence();
    return wide;
  }

  const GateTiling& tiling_;
  Work work_;
  Floats a_;
  Floats b_;
};

}  // namespace fusedops::ascend::arch22
