#include "cpu/kernels/quant.h"

#include <array>
#include <cstring>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/quant.cpp"
#include <hwy/foreach_target.h>
// Per-target headers follow foreach_target.h.
#include "cpu/kernels/memory-inl.h"

HWY_BEFORE_NAMESPACE();
namespace fusedops::cpu::HWY_NAMESPACE {
namespace {

using I32 = hn::RebindToSigned<F32>;
using U8 = hn::Repartition<std::uint8_t, F32>;  // A whole block.
using Ints = hn::Vec<I32>;

void smooth(float* y, const float* factors, std::int64_t count) {
  for (std::int64_t i = 0; i < count; i += block_size) {
    store(load(y + i) * load(factors + i), y + i);
  }
}

/// Calls `visit(i, extent, block)` for each block of y.
template <class T, class Visit>
HWY_INLINE void for_each_block_of(const Unquantised y, std::int64_t count, Visit visit) {
  if (y.floats != nullptr) {
    return for_each_block(count, [&](std::int64_t i, auto extent)
                                     FUSEDOPS_INLINE { visit(i, extent, load(y.floats + i)); });
  }
  const T* x = static_cast<const T*>(y.x);
  for_each_block(count, [&](std::int64_t i, auto extent) FUSEDOPS_INLINE {
    visit(i, extent, load(x + i, extent) * splat(y.rstd) * load(y.weight + i));
  });
}

template <class T>
std::int32_t peak(const Unquantised& y, std::int64_t count) {
  Ints most = hn::Zero(I32());
  const auto size = [](Vec v) FUSEDOPS_INLINE { return hn::BitCast(I32(), hn::Abs(v)); };
  for_each_block_of<T>(y, count, [&](std::int64_t /*i*/, auto extent, Block b) FUSEDOPS_INLINE {
    b = zero_padding<T>(b, extent);
    most = hn::Max(most, hn::Max(hn::Max(size(b.v0), size(b.v1)), hn::Max(size(b.v2), size(b.v3))));
  });
  return hn::GetLane(hn::MaxOfLanes(I32(), most));
}

// Each gives the byte of `y * factor` as the lowest of a lane.

struct Int8 {
  /// Adding 1.5 * 2^23 rounds to an integer, and leaves it in the low bits.
  static HWY_INLINE Ints code(Vec y, Vec factor) {
    return hn::BitCast(I32(), hn::MulAdd(y, factor, hn::Set(F32(), 0x1.8p23F)));
  }
};

struct Float8 {
  /// Adding 2^20 binades rounds to three bits of fraction, and the sum's low bits count the steps.
  static HWY_INLINE Ints code(Vec y, Vec factor) {
    const I32 d;
    const Vec value = hn::Mul(y, factor);
    const Ints exponent = hn::And(hn::BitCast(d, value), hn::Set(d, 0x7F800000));
    const Ints binade = hn::Max(exponent, hn::Set(d, (127 - 6) << 23));
    const Vec rounder = hn::BitCast(F32(), hn::Add(binade, hn::Set(d, 20 << 23)));
    const Ints steps = hn::BitCast(d, hn::Add(hn::Abs(value), rounder));
    const Ints below = hn::Sub(hn::ShiftRight<20>(binade), hn::Set(d, (127 - 6) << 3));
    return hn::OrAnd(hn::Add(steps, below), hn::ShiftRight<24>(hn::BitCast(d, value)),
                     hn::Set(d, 0x80));
  }
};

/// The lower halves of two vectors that are in `T`'s order, in the natural one.
template <class T>
HWY_INLINE hn::Vec<U8> lower_halves(Ints first, Ints second) {
  const U16 d;
  if constexpr (std::is_same_v<T, BFloat16>) {
    const auto odd = hn::BitCast(d, hn::ShiftLeft<16>(second));
    return hn::BitCast(U8(), hn::OddEven(odd, hn::BitCast(d, first)));
  } else {
    return hn::BitCast(U8(), hn::ConcatEven(d, hn::BitCast(d, second), hn::BitCast(d, first)));
  }
}

template <class T, class Format>
void round(const Unquantised& y, std::int64_t count, float factor, void* q) {
  const Vec f = hn::Set(F32(), factor);
  const auto visit = [f, q, ahead = y.ahead]<class Extent>(std::int64_t i, Extent extent,
                                                           const Block& b) FUSEDOPS_INLINE {
    prefetch<T>(ahead, i);
    const auto bytes =
        hn::ConcatEven(U8(), lower_halves<T>(Format::code(b.v2, f), Format::code(b.v3, f)),
                       lower_halves<T>(Format::code(b.v0, f), Format::code(b.v1, f)));
    std::uint8_t* const to = static_cast<std::uint8_t*>(q) + i;
    if constexpr (std::is_same_v<Extent, Whole>) {
      hn::StoreU(bytes, U8(), to);
    } else {
      std::array<std::uint8_t, block_size> padded;
      hn::StoreU(bytes, U8(), padded.data());
      std::memcpy(to, padded.data(), extent.count);
    }
  };
  for_each_block_of<T>(y, count, visit);
}

QuantKernels select_quant(DType dtype, DType quantised) {
  return with_type(dtype, [&]<class T>(T /*type*/) -> QuantKernels {
    switch (quantised) {
      case DType::int8: return {smooth, peak<T>, round<T, Int8>};
      case DType::float8_e4m3fn: return {smooth, peak<T>, round<T, Float8>};
      default: core::no_code_for(quantised);
    }
  });
}

}  // namespace
}  // namespace fusedops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fusedops::cpu {

HWY_EXPORT(select_quant);

QuantKernels quant_kernels(DType dtype, DType quantised) {
  return HWY_DYNAMIC_DISPATCH(select_quant)(dtype, quantised);
}

}  // namespace fusedops::cpu
#endif
