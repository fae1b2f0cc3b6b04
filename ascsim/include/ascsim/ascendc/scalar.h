// Functions of the scalar unit.
#pragma once

#include "ascsim/ascendc/supported.h"

ASCSIM_BEGIN_API

constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }
constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b == 0 ? 0 : (a + b - 1) / b; }

constexpr float Cast(const bfloat16_t& value) { return value; }
constexpr bfloat16_t Cast(const float& value) { return value; }
constexpr float ToFloat(const bfloat16_t& value) { return value; }
constexpr bfloat16_t ToBfloat16(const float& value) { return value; }
#if __NPU_ARCH__ == 3510
template <sim::Type type>
float Cast(const sim::Packed<type>& value) {
  return static_cast<float>(value);
}
template <typename T>
constexpr float ToFloat(const T& value) {
  return static_cast<float>(value);
}
#endif

template <typename T, typename U, RoundMode roundMode>
U Cast(T valueIn) {
  static_assert(std::is_same_v<T, float> && SupportType<U, half, int32_t>(),
                "this casts float to half or int32_t");
  const uint64_t bits = sim::to_bits(sim::type_of<U>, valueIn, static_cast<sim::Round>(roundMode));
  return static_cast<U>(sim::to_number(sim::type_of<U>, bits));
}
template <typename T, typename U, RoundMode roundMode>
U ScalarCast(T valueIn) {
  return Cast<T, U, roundMode>(valueIn);
}

template <typename T, typename U>
constexpr U GetScalarBitcodeValue(T value) {
  return __builtin_bit_cast(U, value);
}
template <typename T>
uint64_t GetScalarBitcodeValue(T value) {
  return sim::bits_of(value);
}

template <int countValue>
constexpr int64_t GetBitCount(uint64_t valueIn) {
  return __builtin_popcountll(countValue == 1 ? valueIn : ~valueIn);
}
// The place of the lowest such bit, or -1.
template <int countValue>
constexpr int64_t GetSFFValue(uint64_t valueIn) {
  return __builtin_ffsll(static_cast<int64_t>(countValue == 1 ? valueIn : ~valueIn)) - 1;
}
constexpr int64_t CountLeadingZero(uint64_t valueIn) {
  return valueIn == 0 ? 64 : __builtin_clzll(valueIn);
}
constexpr int64_t CountBitsCntSameAsSignBit(int64_t valueIn) {
  return valueIn == 0 || valueIn == -1 ? -1 : __builtin_clrsbll(valueIn);
}

// Former names.
template <int countValue>
constexpr int64_t ScalarGetCountOfValue(uint64_t valueIn) {
  return GetBitCount<countValue>(valueIn);
}
template <int countValue>
constexpr int64_t ScalarGetSFFValue(uint64_t valueIn) {
  return GetSFFValue<countValue>(valueIn);
}
constexpr int64_t ScalarCountLeadingZero(uint64_t valueIn) { return CountLeadingZero(valueIn); }

// x / divisor is then (the upper half of x * magic, plus x) >> shift.
template <typename T>
void GetUintDivMagicAndShift(T& magic, T& shift, T divisor) {
  static_assert(SupportType<T, uint32_t, uint64_t>(), "this takes uint32_t or uint64_t");
  __extension__ using Wide = unsigned __int128;
  shift = 64 - CountLeadingZero(divisor - 1);
  magic = static_cast<T>((((Wide{1} << shift) - divisor) << 8 * sizeof(T)) / divisor + 1);
}

ASCSIM_END_API

// CANN's compiler has these without a header. As templates, they give way to those of <math.h>.
template <typename T, typename = std::enable_if_t<std::is_convertible_v<T, double>>>
auto sqrt(T x) {
  return static_cast<std::conditional_t<std::is_integral_v<T>, double, T>>(__builtin_sqrt(x));
}
template <typename T,
          typename = std::enable_if_t<AscendC::SupportType<T, float, half, int32_t, int64_t>()>>
constexpr T abs(T x) {
  return x <= 0 ? T(0) - x : x;
}
template <typename T, typename U,
          typename = std::enable_if_t<std::is_scalar_v<T> && std::is_scalar_v<U>>>
constexpr std::common_type_t<T, U> min(T a, U b) {
  return b < a ? b : a;
}
template <typename T, typename U,
          typename = std::enable_if_t<std::is_scalar_v<T> && std::is_scalar_v<U>>>
constexpr std::common_type_t<T, U> max(T a, U b) {
  return a < b ? b : a;
}
