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
using I16 = hn::Repartition<std::int16_t, F32>;
using Ints = hn::Vec<I32>;

void smooth(float* y, const float* factors, std::int64_t count) {
  for (std::int64_t i = 0; i < count; i += block_size) {
    store(load(y + i) * load(factors + i), y + i);
  }
}

template <class T>
std::int32_t peak(const float* y, std::int64_t count) {
  Ints most = hn::Zero(I32());
  const auto size = [](Vec v) FUSEDOPS_INLINE { return hn::BitCast(I32(), hn::Abs(v)); };
  for_each_block(count, [&](std::int64_t i, auto extent) FUSEDOPS_INLINE {
    const Block b = zero_padding<T>(load(y + i), extent);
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

/// The lowest bytes of two vectors that are in `T`'s order, in the natural one.
template <class T>
HWY_INLINE void store_bytes(Ints first, Ints second, std::uint8_t* to) {
  const I16 d;
  const auto words =
      std::is_same_v<T, BFloat16>
          ? hn::OddEven(hn::BitCast(d, hn::ShiftLeft<16>(second)), hn::BitCast(d, first))
          : hn::ConcatEven(d, hn::BitCast(d, second), hn::BitCast(d, first));
  const hn::Rebind<std::uint8_t, I16> bytes;
  hn::StoreU(hn::DemoteTo(bytes, hn::And(words, hn::Set(d, 0xFF))), bytes, to);
}

template <class T, class Format>
void round(const float* y, std::int64_t count, float factor, void* q) {
  const Vec f = hn::Set(F32(), factor);
  for_each_block(count, [=]<class Extent>(std::int64_t i, Extent extent) FUSEDOPS_INLINE {
    constexpr bool is_whole = std::is_same_v<Extent, Whole>;
    std::array<std::uint8_t, block_size> padded;
    std::uint8_t* const target = static_cast<std::uint8_t*>(q) + i;
    std::uint8_t* const to = is_whole ? target : padded.data();
    const Block b = load(y + i);
    store_bytes<T>(Format::code(b.v0, f), Format::code(b.v1, f), to);
    store_bytes<T>(Format::code(b.v2, f), Format::code(b.v3, f), to + 2 * lanes);
    if constexpr (!is_whole) std::memcpy(target, to, extent.count);
  });
}

QuantKernels select_quant(DType dtype, DType quantised) {
  return with_type(dtype, [&]<class T>(T /*type*/) -> QuantKernels {
    using Order = std::conditional_t<std::is_same_v<T, BFloat16>, T, float>;
    switch (quantised) {
      case DType::int8: return {smooth, peak<Order>, round<Order, Int8>};
      case DType::float8_e4m3fn: return {smooth, peak<Order>, round<Order, Float8>};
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
