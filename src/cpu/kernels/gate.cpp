// The gates on flat arrays.

#include "cpu/kernels/gate.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/gate.cpp"
#include <hwy/foreach_target.h>
// Per-target headers follow foreach_target.h.
#include "cpu/kernels/memory-inl.h"
#include "cpu/kernels/sigmoid-inl.h"

HWY_BEFORE_NAMESPACE();
namespace fusedops::cpu::HWY_NAMESPACE {
namespace {

template <class T>
struct Consecutive {
  HWY_INLINE Block operator()(std::int64_t i, auto extent) const {
    prefetch(data + i, prefetch_distance);
    return load(data + i, extent);
  }

  const T* data;
};

template <class T>
struct Repeated {
  HWY_INLINE Block operator()(std::int64_t /*i*/, auto /*extent*/) const { return block; }

  Block block;
};

/// `function(x) * other`
template <Gate function>
struct TimesGate {
  template <class T>
  static HWY_INLINE void apply(std::int64_t count, Consecutive<T> x, auto other, auto write) {
    GatePipeline<precision_for<T>, T> gate(function, x.data, count);
    gate.run_row(x.data, [=](std::int64_t i, auto extent, const Block& factor)
                             FUSEDOPS_INLINE { write(i, extent, factor * other(i, extent)); });
  }

  template <class T>
  static HWY_INLINE void apply(std::int64_t count, Repeated<T> x, auto other, auto write) {
    const Block factor = gate_of<precision_for<T>>(function, x.block);
    for_each_block(count, [=](std::int64_t i, auto extent)
                              FUSEDOPS_INLINE { write(i, extent, factor * other(i, extent)); });
  }
};

struct MulNoNan {
  static HWY_INLINE void apply(std::int64_t count, auto x1, auto x2, auto write) {
    for_each_block(count, [=](std::int64_t i, auto extent) FUSEDOPS_INLINE {
      const Block mask = x2(i, extent);
      write(i, extent, zero_where_zero(mask, x1(i, extent) * mask));
    });
  }
};

template <class Op, class T>
void apply_gate(Input a, Input b, void* out, std::int64_t count, Stores stores) {
  const auto write = [=](std::int64_t i, auto extent, const Block& result) FUSEDOPS_INLINE {
    store(result, static_cast<T*>(out) + i, extent, stores);
  };
  const auto with_reader = [](Input input, auto use) FUSEDOPS_INLINE {
    const T* data = static_cast<const T*>(input.data);
    input.repeated ? use(Repeated<T>{load_repeated(data)}) : use(Consecutive<T>{data});
  };
  with_reader(a, [&](auto read_a) FUSEDOPS_INLINE {
    with_reader(b, [&](auto read_b) FUSEDOPS_INLINE { Op::apply(count, read_a, read_b, write); });
  });
}

template <class Op>
GateKernel for_dtype(DType dtype) {
  return with_type(dtype, []<class T>(T /*type*/) -> GateKernel { return apply_gate<Op, T>; });
}

GateCode select_gate(const core::Operator& op, DType dtype) {
  if (&op == &ops::silu_mul) return {for_dtype<TimesGate<Gate::silu>>(dtype), 12 * 1024};
  if (&op == &ops::sigmoid_mul) return {for_dtype<TimesGate<Gate::sigmoid>>(dtype), 12 * 1024};
  if (&op == &ops::mul_no_nan) return {for_dtype<MulNoNan>(dtype), 24 * 1024};
  return {};
}

}  // namespace
}  // namespace fusedops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fusedops::cpu {

HWY_EXPORT(select_gate);

GateCode gate_code(const core::Operator& op, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(select_gate)(op, dtype);
}

}  // namespace fusedops::cpu
#endif
