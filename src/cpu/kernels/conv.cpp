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

/// `above / below`. AVX-512 estimates a reciprocal within 2^-14, which a 16-bit result can spare,
/// and that saves an eighth of the time here.
template <class T>
HWY_INLINE Block divide(const Block& above, const Block& below) {
  if constexpr (precision_for<T> == Precision::half && HWY_TARGET == HWY_AVX3) {
    return above * map([](Vec v) FUSEDOPS_INLINE { return hn::ApproximateReciprocal(v); }, below);
  } else {
    return above / below;
  }
}

/// Writes the silu of each sum. As in `GatePipeline`, one block is divided while the next is begun.
template <class T>
HWY_INLINE void for_each_silu(std::int64_t count, auto sum_at, auto write) {
  const auto denominator = [](const Block& sum) FUSEDOPS_INLINE {
    return one_plus_exp_minus<precision_for<T>>(clamp(sum));
  };
  const std::int64_t whole = count / block_size * block_size;
  if (whole > 0) {
    Block sum = sum_at(0, Whole{});
    Block below = denominator(sum);
    for (std::int64_t i = block_size; i < whole; i += block_size) {
      const Block y = divide<T>(sum, below);
      sum = sum_at(i, Whole{});
      below = denominator(sum);
      write(i - block_size, Whole{}, y);
    }
    write(whole - block_size, Whole{}, divide<T>(sum, below));
  }
  if (const Part rest{count - whole}; rest.count > 0) {
    const Block sum = sum_at(whole, rest);
    write(whole, rest, divide<T>(sum, denominator(sum)));
  }
}

/// `known_taps` is 0 for any number.
template <class T, Activation activation, std::int64_t known_taps>
HWY_INLINE void convolve_with(const ConvToken& shared_token) {
  const ConvToken t = shared_token;  // A copy, which stores to y cannot alias.
  const std::int64_t taps = known_taps == 0 ? t.taps : known_taps;
  const T* newest = static_cast<const T*>(t.x[taps - 1]);
  const auto sum_at = [&](std::int64_t i, auto extent) FUSEDOPS_INLINE {
    prefetch(newest + i, t.ahead);
    Block sum = load(t.bias + i);
    for (std::int64_t tap = 0; tap < taps; ++tap) {
      sum =
          mul_add(load(t.weight[tap] + i), load(static_cast<const T*>(t.x[tap]) + i, extent), sum);
    }
    return sum;
  };
  const auto write = [&](std::int64_t i, auto extent, const Block& y)
                         FUSEDOPS_INLINE { store(y, static_cast<T*>(t.y) + i, extent, t.stores); };
  if constexpr (activation == Activation::silu) {
    for_each_silu<T>(t.channels, sum_at, write);
  } else {
    for_each_block(t.channels, [&](std::int64_t i, auto extent)
                                   FUSEDOPS_INLINE { write(i, extent, sum_at(i, extent)); });
  }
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
