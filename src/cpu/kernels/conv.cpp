#include "cpu/kernels/conv.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/conv.cpp"
#include <hwy/foreach_target.h>
// Per-target headers follow foreach_target.h.
#include "cpu/kernels/memory-inl.h"
#include "cpu/kernels/sigmoid-inl.h"

HWY_BEFORE_NAMESPACE();
namespace fusedops::cpu::HWY_NAMESPACE {
namespace {

template <class T>
void prepare_taps(const void* from, DType dtype, std::int64_t count, float* to) {
  (dtype == DType::float32 ? prepare<T, float> : prepare<T, T>)(from, count, -0.0F, to);
}

/// `known_taps` is 0 for any number.
template <class T, Activation activation, std::int64_t known_taps>
HWY_INLINE void convolve_with(const ConvToken& shared_token) {
  const ConvToken t = shared_token;  // A copy, which stores to y cannot alias.
  const std::int64_t taps = known_taps == 0 ? t.taps : known_taps;
  const T* newest = static_cast<const T*>(t.x[taps - 1]);
  for_each_block(t.channels, [&](std::int64_t i, auto extent) FUSEDOPS_INLINE {
    prefetch(newest + i, t.ahead);
    Block sum = load(t.bias + i);
    for (std::int64_t tap = 0; tap < taps; ++tap) {
      sum =
          mul_add(load(t.weight[tap] + i), load(static_cast<const T*>(t.x[tap]) + i, extent), sum);
    }
    if constexpr (activation == Activation::silu) sum = gate_of<precision_for<T>>(Gate::silu, sum);
    store(sum, static_cast<T*>(t.y) + i, extent, t.stores);
  });
}

template <class T, Activation activation>
void convolve(const ConvToken& token) {
  token.taps == 4 ? convolve_with<T, activation, 4>(token) : convolve_with<T, activation, 0>(token);
}

ConvKernels select_conv(DType dtype, Activation activation) {
  return with_type(dtype, [=]<class T>(T /*type*/) -> ConvKernels {
    switch (activation) {
      case Activation::silu: return {prepare_taps<T>, convolve<T, Activation::silu>};
      case Activation::none: return {prepare_taps<T>, convolve<T, Activation::none>};
    }
    throw std::logic_error("the activation has no kernel");
  });
}

}  // namespace
}  // namespace fusedops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fusedops::cpu {

HWY_EXPORT(select_conv);

ConvKernels conv_kernels(DType dtype, Activation activation) {
  return HWY_DYNAMIC_DISPATCH(select_conv)(dtype, activation);
}

}  // namespace fusedops::cpu
#endif
