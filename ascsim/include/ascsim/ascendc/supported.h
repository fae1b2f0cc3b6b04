// The types and rounding modes that each call has on this architecture.
#pragma once

#include <cstring>

#include "ascsim/ascendc/language.h"

ASCSIM_BEGIN_API

enum class RoundMode : uint8_t {
  CAST_NONE = 0,
  CAST_RINT = 1,
  CAST_FLOOR = 2,
  CAST_CEIL = 3,
  CAST_ROUND = 4,
  CAST_TRUNC = 5,
  CAST_ODD = 6,
#if __NPU_ARCH__ == 3510
  UNKNOWN = 0xFF,
#endif
};

namespace sim {

template <typename T>
inline constexpr Type type_of = Type::other;
template <>
inline constexpr Type type_of<uint8_t> = Type::u8;
template <>
inline constexpr Type type_of<int8_t> = Type::i8;
template <>
inline constexpr Type type_of<uint16_t> = Type::u16;
template <>
inline constexpr Type type_of<int16_t> = Type::i16;
template <>
inline constexpr Type type_of<half> = Type::f16;
template <>
inline constexpr Type type_of<bfloat16_t> = Type::bf16;
template <>
inline constexpr Type type_of<uint32_t> = Type::u32;
template <>
inline constexpr Type type_of<int32_t> = Type::i32;
template <>
inline constexpr Type type_of<float> = Type::f32;

template <typename... Ts>
inline constexpr unsigned set_of = ((1U << static_cast<unsigned>(type_of<Ts>)) | ...);

constexpr unsigned floats = set_of<half, float>;
constexpr unsigned bf16 = set_of<bfloat16_t>;
constexpr unsigned signed_ints = set_of<int16_t, int32_t>;
constexpr unsigned ints = signed_ints | set_of<uint16_t, uint32_t>;
constexpr unsigned any_type = floats | bf16 | ints;

// Add, Sub, Mul, Max and Min.
constexpr unsigned arithmetic_types = ASCSIM_BY_ARCH(floats | signed_ints, any_type);
constexpr unsigned scalar_types = floats | signed_ints | ASCSIM_BY_ARCH(0U, bf16);
constexpr unsigned div_types = floats | ASCSIM_BY_ARCH(0U, ints);
constexpr unsigned abs_types = floats | ASCSIM_BY_ARCH(0U, signed_ints);
constexpr unsigned relu_types = floats | set_of<int32_t>;
constexpr unsigned fused_types = floats | ASCSIM_BY_ARCH(0U, bf16);
constexpr unsigned bit_types = ASCSIM_BY_ARCH((set_of<int16_t, uint16_t>), ints);
constexpr unsigned not_types = bit_types | ASCSIM_BY_ARCH(0U, floats);
constexpr unsigned compare_types = ASCSIM_BY_ARCH(floats | set_of<int32_t>, any_type);
constexpr unsigned select_types = ASCSIM_BY_ARCH(floats, any_type);
constexpr unsigned counted_move_types = any_type | ASCSIM_BY_ARCH(0U, (set_of<int8_t, uint8_t>));
constexpr unsigned sum_types = floats | ASCSIM_BY_ARCH(0U, (set_of<int32_t, uint32_t>));
constexpr unsigned extreme_types = floats | ASCSIM_BY_ARCH(0U, ints);

template <typename T, unsigned Types>
constexpr Type require() {
  static_assert((set_of<T> & Types) != 0,
                "this call does not take this type on this architecture, or ascsim lacks it");
  return type_of<T>;
}

// The rounding modes of a cast, one bit for each; 0 if there is no such cast.
template <typename To, typename From>
constexpr unsigned cast_modes() {
  constexpr unsigned none = 1;
  constexpr unsigned five = 0b111110;  // RINT, FLOOR, CEIL, ROUND and TRUNC.
  constexpr unsigned odd = 1U << 6;
  constexpr unsigned five_or_none = five | ASCSIM_BY_ARCH(none, 0U);
  constexpr auto to = [](unsigned types, unsigned modes) {
    return (set_of<To> & types) != 0 ? modes : 0;
  };
  switch (type_of<From>) {
    // NOLINTNEXTLINE(bugprone-branch-clone): the same as the next on 2201 only.
    case Type::u8: return to(set_of<half> | ASCSIM_BY_ARCH(0U, (set_of<uint16_t, uint32_t>)), none);
    case Type::i8: return to(set_of<half> | ASCSIM_BY_ARCH(0U, signed_ints), none);
    case Type::u16: return to(ASCSIM_BY_ARCH(0U, (set_of<uint8_t, uint32_t>)), none);
    case Type::i16:
      return to(set_of<half>, five_or_none) |
             to(set_of<float> | ASCSIM_BY_ARCH(0U, (set_of<uint8_t, int32_t, uint32_t>)), none);
    case Type::u32: return to(ASCSIM_BY_ARCH(0U, (set_of<uint8_t, int16_t, uint16_t>)), none);
    case Type::i32:
      return to(set_of<float>, five_or_none) |
             to(set_of<int16_t> | ASCSIM_BY_ARCH(0U, (set_of<uint8_t, uint16_t>)), none);
    case Type::f16:
      return to(set_of<float>, none) | to(set_of<int8_t, uint8_t>, five_or_none) |
             to(signed_ints | ASCSIM_BY_ARCH(0U, bf16), five);
    case Type::bf16:
      return to(set_of<float>, none) | to(set_of<int32_t> | ASCSIM_BY_ARCH(0U, set_of<half>), five);
    case Type::f32:
      return to(set_of<half>, none | five | odd) | to(signed_ints | bf16 | set_of<float>, five);
    default: return 0;
  }
}

// Whether a cast of 3510 has a SatMode.
template <typename To, typename From>
constexpr bool has_sat_mode() {
  if (__NPU_ARCH__ != 3510 || std::is_same_v<To, From>) return false;
  if (std::is_integral_v<From>) return std::is_integral_v<To> && sizeof(To) < sizeof(From);
  if (std::is_same_v<From, half>) return std::is_integral_v<To> && sizeof(To) <= sizeof(half);
  return !std::is_same_v<To, float>;
}

template <typename T>
uint64_t bits_of(const T& value) {
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  return bits;
}

// Keeps a parameter out of template argument deduction.
template <typename T>
using Given = std::enable_if_t<true, T>;

}  // namespace sim
ASCSIM_END_API
