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
  CAST_HYBRID = 7,
  UNKNOWN = 0xFF,
#endif
};

namespace sim {

template <typename T>
inline constexpr Type type_of = Type::other;
template <typename T>
inline constexpr Type type_of<const T> = type_of<T>;
template <Type type>
inline constexpr Type type_of<Packed<type>> = type;  // NOLINT(modernize-avoid-c-style-cast)
#define ASCSIM_TYPE(T, type) \
  template <>                \
  inline constexpr Type type_of<T> = Type::type
ASCSIM_TYPE(bool, boolean);
ASCSIM_TYPE(uint8_t, u8);
ASCSIM_TYPE(int8_t, i8);
ASCSIM_TYPE(uint16_t, u16);
ASCSIM_TYPE(int16_t, i16);
ASCSIM_TYPE(uint32_t, u32);
ASCSIM_TYPE(int32_t, i32);
ASCSIM_TYPE(uint64_t, u64);
ASCSIM_TYPE(int64_t, i64);
ASCSIM_TYPE(int4b_t, i4);
ASCSIM_TYPE(half, f16);
ASCSIM_TYPE(bfloat16_t, bf16);
ASCSIM_TYPE(float, f32);
ASCSIM_TYPE(double, f64);
ASCSIM_TYPE(complex32, c32);
ASCSIM_TYPE(complex64, c64);
#undef ASCSIM_TYPE

template <typename T>
inline constexpr int64_t width_of = sizeof(T);

// The bytes of so many elements of a tensor.
template <typename T>
constexpr int64_t bytes_of(int64_t count) {
  return bits_in(type_of<T>) == 4 ? count / 2 : count * static_cast<int64_t>(sizeof(T));
}
template <typename T>
constexpr int64_t count_of(int64_t bytes) {
  return bits_in(type_of<T>) == 4 ? bytes * 2 : bytes / static_cast<int64_t>(sizeof(T));
}

template <typename... Ts>
inline constexpr unsigned set_of = ((1U << static_cast<unsigned>(type_of<Ts>)) | ...);

constexpr unsigned on_3510(unsigned types) { return __NPU_ARCH__ == 3510 ? types : 0; }

constexpr unsigned floats = set_of<half, float>;
constexpr unsigned bf16 = set_of<bfloat16_t>;
constexpr unsigned signed_ints = set_of<int16_t, int32_t>;
constexpr unsigned ints = signed_ints | set_of<uint16_t, uint32_t>;
constexpr unsigned common_types = floats | bf16 | ints;  // Those of 16 and 32 bits.
constexpr unsigned short_ints = set_of<int8_t, uint8_t>;
constexpr unsigned long_ints = set_of<int64_t, uint64_t>;
constexpr unsigned all_ints = short_ints | ints | long_ints;
constexpr unsigned complex_types = set_of<complex32, complex64>;
constexpr unsigned fp8_types = set_of<fp8_e4m3fn_t, fp8_e5m2_t>;
constexpr unsigned fp4_types = set_of<fp4x2_e2m1_t, fp4x2_e1m2_t>;
constexpr unsigned any_type = ~set_of<void>;

constexpr unsigned extremum_types = floats | signed_ints | on_3510(bf16 | all_ints);
constexpr unsigned add_types = extremum_types | on_3510(complex_types);
constexpr unsigned mul_types = add_types & ~short_ints;
constexpr unsigned accumulate_types = mul_types & ~complex_types;
constexpr unsigned div_types = floats | on_3510(ints | long_ints | complex_types);
constexpr unsigned abs_types = floats | on_3510(signed_ints | set_of<int8_t, int64_t>);
constexpr unsigned relu_types = floats | set_of<int32_t> | on_3510(set_of<int64_t>);
constexpr unsigned fused_types = floats | on_3510(bf16 | long_ints);
constexpr unsigned add_relu_types = floats | set_of<int16_t> | on_3510(long_ints);
constexpr unsigned bit_types = set_of<int16_t, uint16_t> | on_3510(all_ints);
constexpr unsigned not_types = bit_types | on_3510(floats);
constexpr unsigned shift_types = ints | on_3510(all_ints);
constexpr unsigned compare_types =
    floats | set_of<int32_t> | on_3510(bf16 | all_ints | set_of<double>);
constexpr unsigned select_types = floats | on_3510(bf16 | all_ints | complex_types);
constexpr unsigned move_types = common_types | on_3510(any_type);
constexpr unsigned index_types = floats | signed_ints | on_3510(set_of<int8_t, int64_t>);
constexpr unsigned sum_types = floats | on_3510(set_of<int32_t, uint32_t> | long_ints);
constexpr unsigned extreme_types = floats | on_3510(ints | long_ints);

template <typename T, unsigned Types>
constexpr Type require() {
  static_assert((set_of<T> & Types) != 0,
                "this call does not take this type on this architecture, or ascsim lacks it");
  return type_of<T>;
}

// The rounding modes of a cast, one bit for each; 0 if there is no such cast.
constexpr unsigned cast_modes(Type target, Type from) {
  constexpr unsigned none = 1;
  constexpr unsigned rint = 1U << 1;
  constexpr unsigned trunc = 1U << 5;
  constexpr unsigned five = 0b111110;  // RINT, FLOOR, CEIL, ROUND and TRUNC.
  constexpr unsigned odd = 1U << 6;
  constexpr unsigned hifloat = 1U << 4 | 1U << 7;  // ROUND and HYBRID.
  constexpr unsigned five_or_none = five | ASCSIM_BY_ARCH(none, 0U);
  const auto to = [&](unsigned types, unsigned modes) {
    return (types >> static_cast<unsigned>(target) & 1U) != 0 ? modes : 0;
  };
  switch (from) {
    // NOLINTBEGIN(bugprone-branch-clone): some are the same on one architecture.
    case Type::i4: return to(set_of<half> | on_3510(set_of<int16_t> | bf16), none);
    case Type::u8: return to(set_of<half> | on_3510(set_of<uint16_t, uint32_t>), none);
    case Type::i8: return to(set_of<half> | on_3510(signed_ints), none);
    case Type::u16: return to(on_3510(set_of<uint8_t, uint32_t>), none);
    case Type::u32: return to(on_3510(set_of<uint8_t, int16_t, uint16_t>), none);
    // NOLINTEND(bugprone-branch-clone)
    case Type::i16:
      return to(set_of<half>, five_or_none) |
             to(set_of<float> | on_3510(set_of<int4b_t, uint8_t, int32_t, uint32_t>), none);
    case Type::i32:
      return to(set_of<float>, five_or_none) | to(set_of<half>, none | five | odd) |
             to(set_of<int16_t, int64_t> | on_3510(set_of<uint8_t, uint16_t>), none);
    case Type::i64:
      return to(set_of<int32_t>, none) | to(set_of<float> | on_3510(set_of<double>), five);
    case Type::f16:
      return to(set_of<float>, none) | to(short_ints | set_of<int4b_t>, five_or_none) |
             to(signed_ints | on_3510(bf16), five) | to(on_3510(set_of<hifloat8_t>), hifloat);
    case Type::bf16:
      return to(set_of<float>, none) |
             to(set_of<int32_t> | on_3510(set_of<half, fp8_e8m0_t> | fp4_types), five);
    case Type::f32:
      return to(set_of<half>, none | five | odd) |
             to(signed_ints | bf16 | set_of<float, int64_t>, five) | to(on_3510(fp8_types), rint) |
             to(on_3510(set_of<hifloat8_t>), hifloat);
    case Type::f64:
      return on_3510(to(bf16 | set_of<float>, five) | to(set_of<int32_t, int64_t>, trunc));
    case Type::f8_e4m3:
    case Type::f8_e5m2: return to(on_3510(set_of<float>), none);
    case Type::hif8: return to(on_3510(floats), none);
    case Type::f8_e8m0:
    case Type::f4_e2m1:
    case Type::f4_e1m2: return to(on_3510(bf16), none);
    case Type::c32: return to(on_3510(set_of<complex64>), none);
    case Type::c64:
      return on_3510(to(set_of<complex32>, none | five | odd) | to(set_of<complex64>, five));
    default: return 0;
  }
}

// Whether a cast of 3510 has a SatMode.
constexpr bool has_sat_mode(Type to, Type from) {
  if (__NPU_ARCH__ != 3510 || to == from || is_complex(to)) return false;
  if (is_integer(from)) return is_integer(to) && bits_in(to) < bits_in(from);
  if (bits_in(to) > bits_in(from)) return from == Type::bf16 && to == Type::i32;
  return to != Type::f32 && (from != Type::f16 || to != Type::bf16);
}

template <typename T>
uint64_t bits_of(const T& value) {
  static_assert(sizeof(T) <= sizeof(uint64_t));
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  return bits;
}

// Keeps a parameter out of template argument deduction.
template <typename T>
using Given = std::enable_if_t<true, T>;

}  // namespace sim
ASCSIM_END_API
