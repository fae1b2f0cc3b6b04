// Between 16-bit floats and float32. Compiled once for each target.
//
// Highway's own conversions do not serve everywhere: version 1.0 truncates to bfloat16, and without
// F16C it truncates to float16 and mishandles infinities.

#if defined(FUSEDOPS_CPU_CONVERT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSEDOPS_CPU_CONVERT_INL_H
#undef FUSEDOPS_CPU_CONVERT_INL_H
#else
#define FUSEDOPS_CPU_CONVERT_INL_H
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "cpu/kernels/block-inl.h"

HWY_BEFORE_NAMESPACE();
namespace fusedops::cpu::HWY_NAMESPACE {

using U16 = hn::Repartition<std::uint16_t, F32>;  // Twice as many lanes as F32.
using HalfU16 = hn::Rebind<std::uint16_t, F32>;   // As many lanes as F32.

// A bfloat16 is the upper half of a float32, so a shift widens the even lanes and a mask the odd
// ones. That needs no shuffle, and kernels do not mind the order.

HWY_INLINE Vec widen_even_bfloat16(hn::Vec<U16> bits) {
  return hn::BitCast(F32(), hn::ShiftLeft<16>(hn::BitCast(U32(), bits)));
}

HWY_INLINE Vec widen_odd_bfloat16(hn::Vec<U16> bits) {
  return hn::BitCast(F32(), hn::And(hn::BitCast(U32(), bits), hn::Set(U32(), 0xFFFF0000)));
}

HWY_INLINE Block widen_bfloat16(hn::Vec<U16> first, hn::Vec<U16> second) {
  return {widen_even_bfloat16(first), widen_odd_bfloat16(first), widen_even_bfloat16(second),
          widen_odd_bfloat16(second)};
}

/// Rounds to nearest even, in eight operations for two vectors, or five with AVX-512.
///
/// A NaN must have its lower half clear, or rounding could carry out of it. That holds for every
/// NaN that arithmetic makes or that started as a bfloat16.
HWY_INLINE hn::Vec<U16> narrow_to_bfloat16(Vec even, Vec odd) {
  const U16 d;
#if HWY_TARGET == HWY_AVX3
  // A masked shuffle is a shift and a blend in one.
  constexpr __mmask64 low_halves = 0x3333333333333333;
  const __m512i swap = _mm512_set4_epi32(0x0D0C0F0E, 0x09080B0A, 0x05040706, 0x01000302);
  const __m512i e = hn::BitCast(d, even).raw;
  const __m512i o = hn::BitCast(d, odd).raw;
  const hn::Vec<U16> kept{_mm512_mask_shuffle_epi8(o, low_halves, e, swap)};
  const hn::Vec<U16> dropped{_mm512_mask_shuffle_epi8(e, ~low_halves, o, swap)};
  // A tie goes up if `kept` is odd.
  const auto one = hn::Set(d, 1);
  const auto is_up = hn::Gt(hn::OrAnd(dropped, kept, one), hn::Set(d, 0x8000));
  return hn::Vec<U16>{_mm512_mask_add_epi16(kept.raw, is_up.raw, kept.raw, one.raw)};
#else
  const auto even_down = hn::BitCast(d, hn::ShiftRight<16>(hn::BitCast(U32(), even)));
  const auto odd_up = hn::BitCast(d, hn::ShiftLeft<16>(hn::BitCast(U32(), odd)));
  const auto kept = hn::OddEven(hn::BitCast(d, odd), even_down);
  const auto dropped = hn::OddEven(odd_up, hn::BitCast(d, even));
  // Round up from 0x8000 if `kept` is odd, and from 0x8001 if it is even.
  const auto is_even = hn::AndNot(kept, hn::Set(d, 1));
  return hn::Add(kept, hn::ShiftRight<15>(hn::SaturatedSub(dropped, is_even)));
#endif
}

#if HWY_TARGET != HWY_SSSE3

HWY_INLINE Vec widen_float16(hn::Vec<HalfU16> bits) {
  return hn::PromoteTo(F32(), hn::BitCast(hn::Rebind<hwy::float16_t, F32>(), bits));
}

HWY_INLINE hn::Vec<HalfU16> narrow_to_float16(Vec v) {
  return hn::BitCast(HalfU16(), hn::DemoteTo(hn::Rebind<hwy::float16_t, F32>(), v));
}

#else

HWY_INLINE Vec widen_float16(hn::Vec<HalfU16> bits) {
  const F32 df;
  const U32 du;
  const auto wide = hn::PromoteTo(du, bits);
  const auto sign = hn::ShiftLeft<16>(hn::And(wide, hn::Set(du, 0x8000)));
  const Vec fields = hn::BitCast(df, hn::ShiftLeft<13>(hn::And(wide, hn::Set(du, 0x7FFF))));
  const Vec finite = hn::Mul(fields, hn::Set(df, 0x1p112F));  // From bias 15 to bias 127.
  const auto is_special = hn::Ge(finite, hn::Set(df, 0x1p16F));
  const Vec all_ones = hn::IfThenElseZero(is_special, hn::BitCast(df, hn::Set(du, 0x7F800000)));
  return hn::Or(hn::Or(finite, all_ones), hn::BitCast(df, sign));
}

HWY_INLINE hn::Vec<HalfU16> narrow_to_float16(Vec v) {
  const F32 df;
  const hn::RebindToSigned<F32> di;
  const Vec size = hn::Min(hn::Abs(v), hn::Set(df, 0x1p16F));
  const Vec binade =
      hn::Max(hn::And(size, hn::BitCast(df, hn::Set(di, 0x7F800000))), hn::Set(df, 0x1p-14F));
  // Adding 2^13 binades rounds to float16's spacing, and the sum's low bits count those steps.
  const Vec rounder = hn::Mul(binade, hn::Set(df, 0x1p13F));
  const auto steps = hn::Sub(hn::BitCast(di, hn::Add(size, rounder)), hn::BitCast(di, rounder));
  const auto exponent =
      hn::Sub(hn::ShiftRight<13>(hn::BitCast(di, binade)), hn::Set(di, 113 << 10));
  const auto bits = hn::IfThenElse(hn::RebindMask(di, hn::IsNaN(v)), hn::Set(di, 0x7E00),
                                   hn::Add(exponent, steps));
  const auto sign = hn::And(hn::ShiftRight<16>(hn::BitCast(di, v)), hn::Set(di, 0x8000));
  return hn::DemoteTo(HalfU16(), hn::Or(bits, sign));
}

#endif

}  // namespace fusedops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
