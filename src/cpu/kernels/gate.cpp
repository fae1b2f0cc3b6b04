// The gates on flat arrays.

#include "cpu/kernels/gate.h"

#include <type_traits>

#include "ops/gate/gelu.h"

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
  explicit TimesGate(const ops::GateOptions& /*options*/) {}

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

/// `G * sigmoid(t) * factor`, with a formula that gives those three. As in `GatePipeline`, one
/// block is divided while the next one's exponential is begun.
template <class Formula>
struct SigmoidOf {
  explicit SigmoidOf(const ops::GateOptions& options) : formula(options) {}

  template <template <class> class Reader, class T>
  HWY_INLINE void apply(std::int64_t count, Reader<T> x, auto other, auto write) const {
    const Formula own = formula;  // A copy, which stores cannot alias.
    const auto below_at = [=](std::int64_t i, auto extent) FUSEDOPS_INLINE {
      return one_plus_exp_minus<precision_for<T>>(clamp(own.argument(own.gate(x(i, extent)))));
    };
    Block next = count >= block_size ? below_at(0, Whole{}) : splat(1.0F);
    for_each_block(count, [&]<class Extent>(std::int64_t i, Extent extent) FUSEDOPS_INLINE {
      constexpr bool is_whole = std::is_same_v<Extent, Whole>;
      const Block quotient = own.gate(x(i, extent)) / (is_whole ? next : below_at(i, extent));
      if (is_whole && i + 2 * block_size <= count) next = below_at(i + block_size, Whole{});
      write(i, extent, quotient * own.factor(other(i, extent)));
    });
  }

  Formula formula;
};

template <bool is_tanh>
struct Gelu {
  explicit Gelu(const ops::GateOptions& /*options*/) {}

  static HWY_INLINE Block gate(const Block& x) { return x; }
  static HWY_INLINE Block factor(const Block& other) { return other; }

  static HWY_INLINE Block argument(const Block& x) {
    if constexpr (is_tanh) {
      const auto [c0, c1] = ops::gelu_tanh_terms;
      return x * polynomial(x * x, c0, c1);
    } else {
      const auto [c0, c1, c2, c3, c4, c5, c6] = ops::gelu_erf_terms;
      return x * polynomial(at_most(x * x, ops::gelu_most_square), c0, c1, c2, c3, c4, c5, c6);
    }
  }
};

struct ClippedSilu : ClippedSiluOptions {
  explicit ClippedSilu(const ops::GateOptions& options) : ClippedSiluOptions(options.clipped) {}

  [[nodiscard]] HWY_INLINE Block gate(const Block& x) const { return at_most(x, limit); }
  [[nodiscard]] HWY_INLINE Block argument(const Block& g) const { return g * splat(alpha); }
  [[nodiscard]] HWY_INLINE Block factor(const Block& other) const {
    return at_least(at_most(other, limit), -limit) + splat(bias);
  }
};

struct MulNoNan {
  explicit MulNoNan(const ops::GateOptions& /*options*/) {}

  static HWY_INLINE void apply(std::int64_t count, auto x1, auto x2, auto write) {
    for_each_block(count, [=](std::int64_t i, auto extent) FUSEDOPS_INLINE {
      const Block mask = x2(i, extent);
      write(i, extent, zero_where_zero(mask, x1(i, extent) * mask));
    });
  }
};

template <class Op, class T>
void apply_gate(Input a, Input b, void* out, std::int64_t count, Stores stores,
                const ops::GateOptions& options) {
  const auto write = [=](std::int64_t i, auto extent, const Block& result) FUSEDOPS_INLINE {
    store(result, static_cast<T*>(out) + i, extent, stores);
  };
  const auto with_reader = [](Input input, auto use) FUSEDOPS_INLINE {
    const T* data = static_cast<const T*>(input.data);
    input.repeated ? use(Repeated<T>{load_repeated(data)}) : use(Consecutive<T>{data});
  };
  with_reader(a, [&](auto read_a) FUSEDOPS_INLINE {
    with_reader(
        b, [&](auto read_b) FUSEDOPS_INLINE { Op(options).apply(count, read_a, read_b, write); });
  });
}

template <class Op>
GateKernel for_dtype(DType dtype) {
  return with_type(dtype, []<class T>(T /*type*/) -> GateKernel { return apply_gate<Op, T>; });
}

GateCode select_gate(const core::Operator& op, DType dtype, const ops::GateOptions& options) {
  if (&op == &ops::silu_mul) return {for_dtype<TimesGate<Gate::silu>>(dtype), 12 * 1024};
  if (&op == &ops::sigmoid_mul) return {for_dtype<TimesGate<Gate::sigmoid>>(dtype), 12 * 1024};
  if (&op == &ops::mul_no_nan) return {for_dtype<MulNoNan>(dtype), 24 * 1024};
  if (&op == &ops::clipped_silu_mul) return {for_dtype<SigmoidOf<ClippedSilu>>(dtype), 12 * 1024};
  if (&op != &ops::gelu_mul) return {};
  if (options.is_tanh) return {for_dtype<SigmoidOf<Gelu<true>>>(dtype), 12 * 1024};
  return {for_dtype<SigmoidOf<Gelu<false>>>(dtype), 12 * 1024};
}

}  // namespace
}  // namespace fusedops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fusedops::cpu {

HWY_EXPORT(select_gate);

GateCode gate_code(const core::Operator& op, DType dtype, const ops::GateOptions& options) {
  return HWY_DYNAMIC_DISPATCH(select_gate)(op, dtype, options);
}

}  // namespace fusedops::cpu
#endif
